dist_doc_DATA = CONTRIBUTING.md LICENSE NEWS.md README.md
EXTRA_DIST += docs

PAGE_FOLDERS = docs/internals docs

# The pages keep their place below the README, so that its links work where they are installed.
.PHONY: install-pages uninstall-pages
install-pages:
	for folder in $(PAGE_FOLDERS); do \
	    $(MKDIR_P) "$(DESTDIR)$(docdir)/$$folder" || exit; \
	    for page in $(srcdir)/$$folder/*; do \
	        case $$page in *.md | *.svg) $(INSTALL_DATA) "$$page" "$(DESTDIR)$(docdir)/$$folder" || exit ;; esac; \
	    done; \
	done

uninstall-pages:
	for folder in $(PAGE_FOLDERS); do \
	    for page in $(srcdir)/$$folder/*; do \
	        case $$page in *.md | *.svg) rm -f "$(DESTDIR)$(docdir)/$$folder/$${page##*/}" ;; esac; \
	    done; \
	    rmdir "$(DESTDIR)$(docdir)/$$folder" 2>/dev/null || :; \
	done
