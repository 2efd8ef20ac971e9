# SPDX-License-Identifier: MIT
name: vpmu bench
description: Measure the benchmarks of a pull request and of its base, and fail if one has slowed.

inputs:
  archive:
    description: The URL or the path of vpmu's archive, as `make dist` writes it.
    required: true
  sha256:
    description: The archive's SHA-256, which is checked, and is the cache's key.
    required: true
  build:
    description: A bash script that builds the benchmarks. It runs for the base, and then for the checkout.
    default: ""
  suite:
    description: The suite's file.
    default: vpmu-bench.ini
  arguments:
    description: More options for `vpmu bench`, such as `--core zen5`, separated by spaces.
    default: ""
  threshold:
    description: The rise that passes, in percent.
    default: "1"
  base:
    description: The commit to compare with. The default is the pull request's base, or what was there before a push.
    default: ""
  working-directory:
    description: Where to build and measure, in the checkout.
    default: "."

runs:
  using: composite
  steps:
    - name: Restore vpmu's archive
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/vpmu-download
        key: vpmu-${{ inputs.sha256 }}
    - name: Install vpmu
      shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
        SHA256: ${{ inputs.sha256 }}
      run: '"$GITHUB_ACTION_PATH/install"'
    - name: Compare with the base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_THRESHOLD: ${{ inputs.threshold }}
        INPUT_BASE: ${{ inputs.base }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        EVENT_HEAD: ${{ github.event.pull_request.head.sha }}
      run: '"$GITHUB_ACTION_PATH/compare"'
