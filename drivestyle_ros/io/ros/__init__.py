"""ROS data without rclpy: bags, messages, topic names and parameter files."""
