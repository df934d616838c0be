/* The names that each ecosystem gives to its tests and runners, as lists for name_list.h.
 * spec/pinning.md says the same to users. */
#pragma once

#define TEST_FOLDERS                                                                               \
    "test tests Test Tests __test__ __tests__ testsuite test-suite test-d unittests e2e cypress "  \
    "*_tests *-tests " FIXTURE_FOLDERS
/* In these, even a build file is only data. */
#define FIXTURE_FOLDERS                                                                            \
    "testdata test-data test_data testfiles test-files test_files fixtures __fixtures__ "          \
    "test-fixtures golden goldens __snapshots__ tap-snapshots"
#define HARNESS_FOLDERS "__mocks__ __pycache__ .cargo .mvn .warrant-deps"

#define TEST_FILES                                                                                 \
    "test_*.py *_test.py *_tests.py tests.py *_test.go tests.rs test.rs *_tests.rs *_test.rs "     \
    "*Test.java *Tests.java *IT.java *Test.kt *_spec.rb *_test.rb *.bats *.t *.test *.snap "       \
    "*.snapshot *.golden *.ambr *.approved.* *.expected"
/* Only at the top of a tree: further down, these names often ship. */
#define TOP_TEST_FILES "test.py test[!i]*.py test.c test.cc test.cpp"
/* A test's name is one of the stems, a dot, and one of the endings listed after the stems. */
#define SCRIPT_TEST_STEMS "test tests test-* test_* *.test *.test-d *.spec *-test *_test *_spec"
#define SCRIPT_ENDINGS "js cjs mjs jsx ts cts mts tsx sh bash"
#define C_TEST_STEMS "tests test_* test-* *_test *-test *_tests *_unittest *.test"
#define C_ENDINGS "c cc cpp cxx h hh hpp"

/* A runner finds these by itself, or they can take the place of a module or header that a test
 * names. */
#define LOADED_FILES                                                                               \
    "*.py *.so *.go *.java *.kt *.class *.rb *.js *.cjs *.mjs *.jsx *.ts *.cts *.mts *.tsx "       \
    "*.node *.sh *.bash *.bats *.t *.test *.c *.cc *.cpp *.cxx *.h *.hh *.hpp *.gch *.snap "       \
    "*.snapshot *.ambr test*.txt package.json tsconfig.json go.mod pyproject.toml setup.cfg "      \
    "tox.ini"

#define HARNESS_FILES RUNNER_SETTINGS " " TOOL_SETTINGS " " LINTER_SETTINGS
#define RUNNER_SETTINGS                                                                            \
    "conftest.py conftest.*so sitecustomize sitecustomize.* usercustomize usercustomize.* *.pth "  \
    "*.pyc entry_points.txt pytest.ini .pytest.ini pytest.toml .pytest.toml tox.toml toxfile.py "  \
    "noxfile.py unittest.cfg nose2.cfg .coveragerc jest.config.* jest.*.config.* jest.setup.* "    \
    "jest-setup.* jest-preset.* setupTests.* vitest.config.* vitest.*.config.* vitest.setup.* "    \
    "vitest-setup.* vitest.workspace.* vitest.projects.* .mocharc .mocharc.* mocha.opts "          \
    "ava.config.* .taprc .nycrc .nycrc.* nyc.config.* .c8rc .c8rc.* karma.conf.* jasmine.json "    \
    "playwright.config.* cypress.config.* node.config.json .babelrc .babelrc.* babel.config.* "    \
    "nextest.toml CTest*.cmake DartConfiguration.tcl junit-platform.properties testng.xml "        \
    "org.junit.* org.testng.* .shellspec .proverc .rspec"
#define TOOL_SETTINGS                                                                              \
    "pip.conf uv.toml .npmrc .yarnrc .yarnrc.yml .pnpmfile.* bunfig.toml go.work go.work.sum "     \
    "rust-toolchain rust-toolchain.toml CMakePresets.json CMakeUserPresets.json CMakeCache.txt "   \
    ".gitignore .gitattributes .ignore .rgignore .fdignore"
#define LINTER_SETTINGS                                                                            \
    ".flake8 .pylintrc pylintrc ruff.toml .ruff.toml mypy.ini .mypy.ini pyrightconfig.json "       \
    ".isort.cfg .bandit .eslintrc .eslintrc.* eslint.config.* .eslintignore .prettierrc "          \
    ".prettierrc.* prettier.config.* .prettierignore biome.json biome.jsonc .oxlintrc.json "       \
    ".stylelintrc .stylelintrc.* .stylelintignore .golangci.* staticcheck.conf clippy.toml "       \
    ".clippy.toml rustfmt.toml .rustfmt.toml .clang-tidy .clang-format .clang-format-ignore "      \
    "checkstyle.xml .shellcheckrc shellcheckrc .editorconfig .pre-commit-config.yaml .yamllint "   \
    ".yamllint.* .markdownlint* .codespellrc .semgrepignore .gitleaks.toml .gitleaksignore "       \
    ".rubocop.yml"

#define MAKEFILES "GNUmakefile makefile Makefile"
#define CMAKE_FILES "CMakeLists.txt *.cmake"
#define BUILD_FILES                                                                                \
    MAKEFILES " *.mk Makefile.am " CMAKE_FILES " meson.build justfile Justfile .justfile "         \
              "Taskfile.yml Taskfile.yaml Rakefile build.gradle build.gradle.kts"
#define TEST_SCRIPTS                                                                               \
    "runtests runtests.* run-tests run-tests.* run_tests run_tests.* "                             \
    "check.sh ci.sh lint.sh verify.sh mvnw gradlew"
#define REQUIREMENT_FILES "requirements*.txt *requirements.txt constraints*.txt"
#define LOCK_FILES                                                                                 \
    "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock uv.lock poetry.lock"
#define MANIFESTS                                                                                  \
    "package.json pnpm-workspace.yaml vite.config.* pyproject.toml setup.cfg setup.py tox.ini "    \
    "go.mod Cargo.toml pom.xml " REQUIREMENT_FILES " " LOCK_FILES

/* Runners, their plug-ins and libraries of assertions, as each registry names them. */
#define NODE_RUNNERS                                                                               \
    "jest jest-* @jest/* ts-jest babel-jest @swc/jest expect vitest vitest-* @vitest/* mocha "     \
    "mocha-* ts-mocha chai chai-* should ava @ava/* tap tap-* @tapjs/* libtap tape uvu jasmine "   \
    "jasmine-* karma karma-* qunit borp c8 nyc @playwright/test @testing-library/jest-dom"
#define PYTHON_RUNNERS                                                                             \
    "pytest pytest-* *-pytest pluggy iniconfig tox tox-* nox nose nose2 coverage hypothesis "      \
    "syrupy"
#define PYTHON_RUNNER_MODULES                                                                      \
    "pytest _pytest pytest_* py pluggy iniconfig unittest doctest tox nox nose2 coverage xdist"
#define GO_RUNNERS                                                                                 \
    "github.com/stretchr/testify* github.com/onsi/ginkgo* github.com/onsi/gomega* gotest.tools* "  \
    "github.com/google/go-cmp* gopkg.in/check.v1* github.com/matryer/is "                          \
    "github.com/matryer/is/* github.com/frankban/quicktest*"
#define RUST_RUNNERS                                                                               \
    "rstest test-case libtest-mimic pretty_assertions proptest quickcheck insta trybuild "         \
    "assert_cmd"
#define JAVA_RUNNERS "junit org.junit* org.testng org.opentest4j org.assertj org.hamcrest"
