# "make check" runs the tests marked quick; "make check PYTEST_ADDOPTS=" runs all, as test/run does.
PYTEST_ADDOPTS = -m quick
AM_TESTS_ENVIRONMENT = export TEST_BUILD_DIR='$(abs_builddir)' PYTEST_ADDOPTS='$(PYTEST_ADDOPTS)';
TESTS += test/pytest

EXTRA_DIST += .flake8 test/lint test/pytest test/run $(srcdir)/test/*.py \
    test/deferred test/differential test/failures test/harness test/loading \
    test/background test/read test/recovery test/rules test/serial test/tools test/write

clean-local:
	rm -rf test-cache
