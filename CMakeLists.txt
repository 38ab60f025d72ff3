cmake_minimum_required(VERSION 3.20)
project(drivestyle_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES std_msgs)
# CMake refuses to export NumPy's include folder from a .venv inside the source folder.
set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")

# ament_python_install_package would collide with the generated Python package of the same name.
ament_get_python_install_dir(python_dir)
set(package_dir "${python_dir}/${PROJECT_NAME}")
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION "${package_dir}" PATTERN "__pycache__" EXCLUDE)
install(DIRECTORY config msg resource DESTINATION "${package_dir}/share")
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME})

# Numba's cache misses a change to a kernel that is called from another file.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_NAME}/*.py)
add_custom_command(OUTPUT kernels.stamp DEPENDS ${sources} VERBATIM
  COMMAND ${CMAKE_COMMAND} -E make_directory "${CMAKE_INSTALL_PREFIX}/${package_dir}"
  COMMAND find "${CMAKE_INSTALL_PREFIX}/${package_dir}" -name "*.nb[ic]" -delete
  COMMAND ${CMAKE_COMMAND} -E touch kernels.stamp)
add_custom_target(forget_compiled_kernels ALL DEPENDS kernels.stamp)

foreach(executable
    adapter braking demo mode planner player prediction recorder rqt smoothing stack style tendency views)
  configure_file(scripts/executable.in executables/${executable} @ONLY)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/executables/${executable}" DESTINATION lib/${PROJECT_NAME})
endforeach()
install(PROGRAMS scripts/drivestyle DESTINATION bin)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
