# One frame read from a CAN bus or log.
std_msgs/Header header
int64 id          # arbitration id, without flag bits
bool is_extended  # true for a 29-bit id
bool is_rtr       # true for a remote request
bool is_error     # true for an error frame
uint8[] data      # 0 to 64 bytes
