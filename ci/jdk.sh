# shellcheck shell=sh
# Sourced by the CI scripts: installs conda-forge's JDK 25 under target/ unless ijen finds one by itself.

jdk_prefix=$PWD/target/jdk
if [ -d "$jdk_prefix/lib/jvm" ]; then
    export JAVA_HOME="$jdk_prefix/lib/jvm"
fi
if ! cargo run --locked --quiet --package ijen-home --example find; then
    micromamba create --yes --quiet --prefix "$jdk_prefix" --override-channels --channel conda-forge openjdk=25
    export JAVA_HOME="$jdk_prefix/lib/jvm"
fi
