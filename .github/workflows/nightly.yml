name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  CUPPING: bin/cupping

jobs:
  build:
    runs-on: ubuntu-latest
    outputs:
      seed: ${{ steps.date.outputs.seed }}
    steps:
      - uses: actions/checkout@v4
      - id: date
        run: echo "seed=$(date -u +%Y%m%d)" >> "$GITHUB_OUTPUT"
      - run: cargo build --locked --release --bin cupping
      - uses: actions/upload-artifact@v4
        with:
          name: bin
          path: target/release/cupping

  fuzz:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      NIGHTLY_SEED: ${{ needs.build.outputs.seed }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
      - uses: actions/download-artifact@v4
        with:
          name: bin
          path: bin
      # A cache is never overwritten, so each night saves under a new key and restores the latest.
      - uses: actions/cache@v4
        with:
          path: kept
          key: corpus-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: corpus-${{ matrix.shard }}-
      - run: chmod +x "$CUPPING" && ci/nightly shard ${{ matrix.shard }}/4 nightly --time 1h --corpus kept
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: nightly/shard-${{ matrix.shard }}

  report:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: bin
          path: bin
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: nightly
      - run: chmod +x "$CUPPING" && ci/nightly merge nightly
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: nightly/merged
