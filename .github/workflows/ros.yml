# The tests on an apt-installed ROS 2, where the launch test runs too.
name: ros
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        distro: [jazzy, lyrical]
    runs-on: ubuntu-latest
    container: ros:${{ matrix.distro }}-ros-base
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - name: Install
        run: |
          apt-get update
          apt-get upgrade -y
          apt-get install -y python3-pip python3-dev
          git config --global --add safe.directory '*'
      - name: Build and test
        shell: bash
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          command -v ros2
          make test
