name: Weekly

on:
  schedule:
    - cron: "43 3 * * 6"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  scripts:
    name: ${{ matrix.script }}
    runs-on: ubuntu-latest
    # ci/programs takes its programs from Debian's packages.
    container: rust:bookworm
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        script: [programs, javac, javap]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
      - run: apt-get update
      - run: ci/${{ matrix.script }}

  calibrate:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
      - run: cargo run --locked --release --bin cupping -- calibrate --out calibration
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: calibration
          path: calibration

  pages:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install playwright && cargo build --locked --release --bin cupping
      - run: ci/pages --cupping target/release/cupping

  cargo-fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        target: [class_parser, verifier, text_round_trip, image_reader, jar_reader, optimizer, differential]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
      - uses: actions/cache@v4
        with:
          path: fuzz/corpus
          key: fuzz-${{ matrix.target }}-${{ github.run_id }}
          restore-keys: fuzz-${{ matrix.target }}-
      - run: cargo install --locked cargo-fuzz
      - run: ci/fuzz-target ${{ matrix.target }} 1800
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: artifacts-${{ matrix.target }}
          path: fuzz/artifacts
