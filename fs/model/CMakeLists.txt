add_library(rdmafs-model STATIC
  cables.cpp
  counters.cpp
  devices.cpp
  ethernet.cpp
  health/acceptances.cpp
  health/card_rules.cpp
  health/counter_rules.cpp
  health/like_ports.cpp
  health/link_rules.cpp
  health/node_facts.cpp
  health/pcie_rules.cpp
  health/physical_rules.cpp
  health/rules.cpp
  health/selectors.cpp
  health/siblings.cpp
  health/worsening.cpp
  inventory.cpp
  jobs.cpp
  links.cpp
  processes.cpp
  reports.cpp
  topology.cpp
)
target_link_libraries(rdmafs-model PUBLIC rdmafs-sample PRIVATE fmt::fmt)
