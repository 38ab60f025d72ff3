# The tests on an apt-installed Jazzy, where the launch test runs too.
name: jazzy
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    container: ros:jazzy-ros-base
    timeout-minutes: 30
    env:
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: |
          apt-get update
          apt-get upgrade -y
          apt-get install -y python3-venv python3-dev
          git config --global --add safe.directory '*'
      - name: Build and test
        shell: bash
        run: |
          source /opt/ros/jazzy/setup.bash
          command -v ros2
          make test
