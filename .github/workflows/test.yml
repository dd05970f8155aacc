name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
        node: [20, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - name: Allow the user namespaces that the sandbox needs
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Fetch micromamba, with which the container installs ntfy
        if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # In Debian, since Ubuntu has no package of the browser. Privileged, since tests mount disks and make namespaces.
      - name: Install what the tests need, and run npm test with the other checks
        if: runner.os == 'Linux'
        run: >-
          docker run --rm --init --privileged --volume "$PWD:/source:ro"
          --volume "$(command -v micromamba):/usr/local/bin/micromamba:ro" node:${{ matrix.node }}-bookworm
          sh -c 'cp -R /source /build && /build/.ci/run'
      - run: npm test
        if: runner.os != 'Linux'
      - name: Run the demo, which pairs a real hub and host
        if: runner.os != 'Linux' && !cancelled()
        run: npm start
