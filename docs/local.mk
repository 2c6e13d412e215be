dist_doc_DATA = LICENSE README.md
EXTRA_DIST += docs

# The pages keep their place below the README, so that its links work where they are installed.
.PHONY: install-pages uninstall-pages
install-pages:
	$(MKDIR_P) "$(DESTDIR)$(docdir)/docs"
	for page in $(srcdir)/docs/*; do \
	    case $$page in *.md | *.svg) $(INSTALL_DATA) "$$page" "$(DESTDIR)$(docdir)/docs" || exit ;; esac; \
	done

uninstall-pages:
	for page in $(srcdir)/docs/*; do rm -f "$(DESTDIR)$(docdir)/docs/$${page##*/}"; done
