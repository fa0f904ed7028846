PYTHON ?= python3
BIN := .venv/bin
# Each of these files marks a step of the install as done.
CREATED := .venv/created
BOOK_INSTALLED := .venv/book-installed
INSTALLED := .venv/installed
EXPERIMENTS_ON_CHAPTERS := tests/reasons tests/book/test_other_inputs.py tests/book/test_own_file.py

# The repository's public address, for the launch buttons. Without it there are none.
export REPO_URL ?=
export REPO_BRANCH ?= main
# Notebooks must find this environment's kernel, and store no progress bar.
export JUPYTER_PREFER_ENV_PATH := 1
book refresh bench reproduce: export TQDM_DISABLE := 1

.PHONY: book test test-chapters test-browser test-firefox test-versions check-links lab refresh diff pdf bench reproduce handouts marks clean

book: $(BOOK_INSTALLED)
	$(BIN)/python scripts/build.py
	@echo "Open file://$(CURDIR)/_build/html/index.html"

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n 2 --dist worksteal $(addprefix --ignore=,$(EXPERIMENTS_ON_CHAPTERS))
	$(BIN)/pytest -q -n 2 --dist loadscope --nbval --nbval-current-env notebooks

test-chapters: $(INSTALLED)
	$(BIN)/pytest -q -n 2 --dist worksteal $(EXPERIMENTS_ON_CHAPTERS)

test-browser: pdf
	$(BIN)/pytest -q -n 2 tests/browser

test-firefox: $(INSTALLED) book
	$(BIN)/pytest -q tests/firefox

test-versions: $(INSTALLED)
	$(BIN)/python scripts/versions.py $(VERSIONS)

check-links: $(INSTALLED)
	$(BIN)/jupyter-book build . --builder linkcheck --path-output _build/links

pdf: $(INSTALLED) book
	$(BIN)/python scripts/pdf.py

lab: $(INSTALLED)
	JUPYTER_CONFIG_PATH=binder $(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks $(LAB_OPTIONS)

refresh: $(INSTALLED)
	$(BIN)/python scripts/refresh.py $(NOTEBOOKS)

diff: $(INSTALLED)
	$(BIN)/nbdiff --ignore-metadata --ignore-id $(or $(BASE),HEAD) notebooks

bench: $(INSTALLED)
	PYTHONPATH=tests:scripts OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -u tests/benchmarks $(BENCHMARKS)

reproduce: $(INSTALLED)
	PYTHONPATH=tests $(BIN)/python tests/reproduce $(EXPERIMENTS)

handouts: $(INSTALLED)
	$(BIN)/python -m book.course.assignment handouts "$(or $(ROSTER),$(error Name the class list: make handouts ROSTER=roster.csv))"

marks: $(INSTALLED)
	$(BIN)/python -m book.course.assignment marks "$(or $(SUBMISSIONS),$(error Name their folder: make marks SUBMISSIONS=submissions))"

clean:
	rm -rf _build

$(CREATED): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14) and "The pinned versions need Python 3.11 to 3.14: try make PYTHON=python3.11, or the pip commands in README.md")'
	$(PYTHON) -m venv --clear .venv
	touch $@

$(BOOK_INSTALLED): $(CREATED)
	$(BIN)/pip install --quiet --constraint requirements.txt --editable ".[book,site]"
	touch $@

$(INSTALLED): $(CREATED)
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	touch $@ $(BOOK_INSTALLED)
