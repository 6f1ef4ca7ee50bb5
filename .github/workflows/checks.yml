name: Checks

on:
  pull_request:
  # Pull requests can use only the caches that main has saved.
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/keelup
            ~/.cache/keelup-ci
            ~/.cargo/registry
          key: checks-${{ hashFiles('Cargo.toml', 'Cargo.lock') }}
          restore-keys: checks-
      - run: rustup default 1.95
      - run: .ci/run
