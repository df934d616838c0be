#!/bin/bash
# Calls `mvn test`. The report is Surefire's files, one after another, and one of our own for what
# only Maven's output tells.
#
# For a check that brings files, maven.c sets `classes` to its test classes.
: "${scratch:?}"
declare -a classes
log=$scratch/log

# These would refuse a file that is not written as the project's own are, or a part of the suite.
SKIP_LINTERS=(-D{checkstyle,rat,license,spotless.check,fmt,formatter,spring-javaformat}.skip=true
    -D{pmd,cpd,spotbugs}.skip=true -Djacoco.haltOnFailure=false)

# How Surefire tells of a JVM that has not come to its end. When it ignores failures, some versions
# print that with no [ERROR] before it.
FORK_FAILURE='forked VM terminated|error in the forked process|was a timeout.* in the fork'

# Maven would take classes and reports that came with the snapshot for its own.
remove_products() {
    local pom
    while IFS= read -rd '' pom; do
        rm -rf "${pom%pom.xml}"target/{classes,test-classes,maven-status}
    done < <(find . -name pom.xml -not -path '*/src/*' -print0)
}

reports() {
    find . -type f -name 'TEST-*.xml' -newer "$scratch/start" -not -path '*/test-classes/*' \
        -not -path '*/classes/*' -print0 | LC_ALL=C sort -z
}

failed_case() {
    echo "<testsuite><testcase name=\"$1\"><failure>"
    grep -aE "^\[ERROR\]|$FORK_FAILURE" "$log" | head -n 12 | sed 's/&/\&amp;/g; s/</\&lt;/g; s/>/\&gt;/g'
    echo '</failure></testcase></testsuite>'
}

# Two modules may have a class of the same name. Surefire 2 writes a method's parameters in braces.
print_report() {
    local module=${1#./}
    module=/${module%/*}/ module=${module%%/target/*} module=${module#/}
    sed -e "/<testcase /s|classname=\"|&${module:+${module//[^[:alnum:]._\/-]/_}/}|" \
        -e '/<testcase /s|\( name="[^"{]*\){\([^"}]*\)}|\1(\2)|' -e '/^ *<property .*\/>$/d' "$1"
    echo
}

# Maven goes on after failed tests only if it ignores them, and then it also ignores a test's JVM
# that has ended too early, as by System.exit(0).
run_maven() {
    local report status
    touch "$scratch/start"
    : >"$log"
    mvn "$@" --offline --batch-mode --fail-at-end -Dstyle.color=never -DskipTests=false \
        -Dmaven.test.skip=false -Dmaven.test.failure.ignore=true -Dsurefire.skipAfterFailureCount=0 \
        -DdisableXmlReport=false test 2>&1 | tee "$log"
    status=${PIPESTATUS[0]}
    {
        while IFS= read -rd '' report; do print_report "$report"; done < <(reports)
        if grep -aqE '^\[ERROR\].*(COMPILATION ERROR|Compilation failure)' "$log"; then
            failed_case 'mvn compile'
        fi
        if grep -aqE "$FORK_FAILURE" "$log" || ! grep -aqE '^\[INFO\] BUILD (SUCCESS|FAILURE)' "$log"; then
            failed_case 'mvn surefire:test'
        fi
        echo '<testsuite/>'
    } >"$WARRANT_REPORT"
    return "$status"
}

# The arguments are the check's. Its choice of tests gives way to `classes`.
run_classes() {
    local IFS=,
    run_maven "$@" "${SKIP_LINTERS[@]}" -Dtest="${classes[*]}" -DfailIfNoTests=false \
        -Dsurefire.failIfNoSpecifiedTests=false
}

read_arguments() {
    local word
    options=()
    for word; do
        case $word in -q | --quiet | -ff | --fail-fast | -fn | --fail-never) ;; *) options+=("$word") ;; esac
    done
}

suite() {
    read_arguments "$@"
    remove_products
    if ((${#classes[@]} > 0)); then run_classes "${options[@]}"; else run_maven "${options[@]}"; fi
}

# Sets `model` to the source of a class whose tests have run, or to a place beside one that is not
# in Java, and `package` to its package.
find_model() {
    local report class module
    model=src/test/java/none package=
    while IFS= read -rd '' report; do
        grep -q '<testcase .*/>\|<system-' "$report" || continue
        class=$(sed -n 's/.*<testcase .*classname="\([^"$]*\).*/\1/p' "$report" | head -n 1)
        # A class may be reported under a title of its own.
        [[ $class == *.* && $class != *' '* ]] || class=$(basename "${report##*/TEST-}" .xml)
        module=${report%%/target/*}
        [[ $class == *.* ]] && package=${class%.*} || package=
        model=$(find "$module" -path "*/${class//.//}.*" -not -path '*/target/*' -print -quit)
        [[ $model != *.java ]] || return 0
    done < <(reports)
}

# It is written for the framework of a test that has run, and has that test's tags.
tripwire() {
    local name=T$1Test model package framework=org.junit assertions=org.junit.Assert parent=
    shift
    read_arguments "$@"
    # With no report no test has passed, and there is nothing to guard.
    reports | grep -qz . || return
    find_model
    if grep -qs 'org\.junit\.jupiter' "$model"; then
        framework=org.junit.jupiter.api assertions=org.junit.jupiter.api.Assertions
    elif grep -qs 'org\.testng' "$model"; then
        framework=org.testng.annotations assertions=org.testng.Assert
    elif ! grep -qs 'org\.junit' "$model" && grep -qs 'junit\.framework\|extends \w*TestCase' "$model"; then
        framework='' assertions=junit.framework.Assert parent='extends junit.framework.TestCase'
    elif ! grep -qs 'org\.junit' "$model" && reports | xargs -0 grep -qs junit-jupiter; then
        framework=org.junit.jupiter.api assertions=org.junit.jupiter.api.Assertions
    fi
    # A class in the test's own package comes before one that is imported with a star.
    if grep -qsF "import ${assertions%.*}.*;" "$model" &&
        grep -qsE "[^.]\b${assertions##*.}\.assert(Equals|True)" "$model"; then
        assertions=${assertions##*.}
    fi
    [[ $model == *.java ]] || model=${model%src/test/*}src/test/java/${package//.//}/none
    mkdir -p "${model%/*}"
    cat >"${model%/*}/$name.java" <<END
${package:+package $package;}
$(grep -as '^import .*;' "$model")

$(grep -aosE '@(Tag|Category)\([^)]*\)' "$model" | head -n 1)
public class $name $parent {
    ${framework:+@$framework.Test} public void testEquals() { $assertions.assertEquals(1, 2); }
    ${framework:+@$framework.Test} public void testTrue() { $assertions.assertTrue(false); }
}
END
    classes=("$name")
    # Quicker for a run as short as this.
    MAVEN_OPTS="$MAVEN_OPTS -XX:TieredStopAtLevel=1" run_classes "${options[@]}"
}
