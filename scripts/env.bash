# After `make setup`, source this to get ROS, the nodes and the drivestyle command.
_drivestyle_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
source "$_drivestyle_root/.venv/ros.bash"
source "$_drivestyle_root/.venv/bin/activate"
if [[ -f $_drivestyle_root/.build/install/local_setup.bash ]]; then
  source "$_drivestyle_root/.build/install/local_setup.bash"
fi
# The checkout comes first, so that nodes, command and tests share one cache of compiled kernels.
export PYTHONPATH=$_drivestyle_root${PYTHONPATH:+:$PYTHONPATH}
unset _drivestyle_root
