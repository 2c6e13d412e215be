! columns close|leave: each rank writes its rows of every chunk of /columns in columns.h5, counting up from 1.
! With `leave` the file is still open at MPI_Finalize.
program columns
    use hdf5
    use mpi
    implicit none

    integer, parameter :: share = 10, width = 12
    integer :: rank, ranks, status, i, j, values(share, width)
    integer(hid_t) :: access, creation, transfer, file, dataset, file_space, memory_space
    integer(hsize_t) :: extent(2), mine(2)
    character(len=8) :: ending

    call get_command_argument(1, ending)
    call mpi_init(status)
    call mpi_comm_rank(mpi_comm_world, rank, status)
    call mpi_comm_size(mpi_comm_world, ranks, status)
    mine = [share, width]
    extent = [share * ranks, width]
    values = reshape([((rank * share + i + (j - 1) * share * ranks, i = 1, share), j = 1, width)], shape(values))

    call h5open_f(status)
    call h5pcreate_f(h5p_file_access_f, access, status)
    call h5pset_fapl_mpio_f(access, mpi_comm_world, mpi_info_null, status)
    call h5fcreate_f("columns.h5", h5f_acc_trunc_f, file, status, access_prp=access)
    call h5pcreate_f(h5p_dataset_create_f, creation, status)
    call h5pset_chunk_f(creation, 2, [extent(1), 5_hsize_t], status)
    call h5pset_shuffle_f(creation, status)
    call h5pset_deflate_f(creation, 4, status)
    call h5screate_simple_f(2, extent, file_space, status)
    call h5screate_simple_f(2, mine, memory_space, status)
    call h5dcreate_f(file, "columns", h5t_native_integer, file_space, dataset, status, creation)

    call h5pcreate_f(h5p_dataset_xfer_f, transfer, status)
    call h5pset_dxpl_mpio_f(transfer, h5fd_mpio_collective_f, status)
    call h5sselect_hyperslab_f(file_space, h5s_select_set_f, [rank * mine(1), 0_hsize_t], mine, status)
    call h5dwrite_f(dataset, h5t_native_integer, values, mine, status, memory_space, file_space, transfer)
    if (status /= 0) error stop "the write failed"

    if (ending == "close") then
        call h5dclose_f(dataset, status)
        call h5fclose_f(file, status)
        if (status /= 0) error stop "the close failed"
        call h5close_f(status)
    end if
    call mpi_finalize(status)
end program
