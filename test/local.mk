# "make check" runs the tests marked quick; "make check PYTEST_ADDOPTS=" runs all, as test/run does.
PYTEST_ADDOPTS = -m quick
AM_TESTS_ENVIRONMENT = export TEST_BUILD_DIR='$(abs_builddir)' PYTEST_ADDOPTS='$(PYTEST_ADDOPTS)';
TESTS += test/pytest

EXTRA_DIST += .flake8 test/lint test/pytest test/run $(srcdir)/test/*.py $(srcdir)/test/harness/*.py \
    test/harness/on-host test/harness/with-network test/differential test/programs

clean-local:
	rm -rf test-cache
