# Prometheus alert rules for rdmafs's metrics/rdma.prom. Name this file under rule_files.
# Virtual functions and the like come, go and idle by design, so every rule leaves them alone.
groups:
  - name: rdmafs
    rules:
      # A port that has not been up for a week is taken to have no cable.
      - alert: RdmaLinkDown
        expr: >
          rdma_port_up == 0 and max_over_time(rdma_port_up[7d]) == 1
          unless on (instance, device, port) rdma_port_info{role=~"vf|sf|smi|software|representor"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} port {{ $labels.port }} on {{ $labels.instance }} is down"

      # link_downed sees flaps between two scrapes, but not every driver has it.
      - alert: RdmaLinkFlapping
        expr: >
          (sum without (counter) (increase(rdma_stat_total{counter="link_downed"}[30m])) > 2.5
          or resets(rdma_port_up[30m]) >= 3)
          unless on (instance, device, port) max_over_time(rdma_port_info{role=~"vf|sf|smi|software|representor"}[30m])
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} port {{ $labels.port }} on {{ $labels.instance }} keeps going down"

      # Release 0.1.0 passed on the rates that drivers make up for ports that are down.
      - alert: RdmaLinkRateDropped
        expr: >
          rdma_port_rate_bytes_per_second
          < max_over_time((rdma_port_rate_bytes_per_second and rdma_port_up == 1)[7d:5m])
          and rdma_port_up == 1
          unless on (instance, device, port) rdma_port_info{role=~"vf|sf|smi|software|representor"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.device }} port {{ $labels.port }} on {{ $labels.instance }}
            has slowed to {{ $value | humanize }}B/s

      # One burst, as when a job is killed, has left the window before the alert fires.
      - alert: RdmaErrorsRising
        expr: >
          rate(rdma_errors_total[5m]) > 0
          unless on (instance, device) rdma_device_info{role=~"vf|sf|smi|software"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.counter }} keeps rising on {{ $labels.device }} of {{ $labels.instance }}"

      # Error counters only: port_xmit_wait saturates on a healthy fabric.
      - alert: RdmaCounterSaturated
        expr: >
          rdma_stat_saturated == 1 and rdma_errors_total
          unless on (instance, device) rdma_device_info{role=~"vf|sf|smi|software"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.counter }} on {{ $labels.device }} of {{ $labels.instance }}
            is stuck at its maximum and hides new errors until it is reset

      - alert: RdmaDeviceUnreadable
        expr: >
          rdma_device_readable == 0
          unless on (instance, device) rdma_device_info{role=~"vf|sf|smi|software"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} does not answer; see daemon/log"

      # A device that is gone has no series left for the other rules to see.
      - alert: RdmaDeviceMissing
        expr: >
          (max_over_time(rdma_device_readable[1d]) unless rdma_device_readable)
          and on (job, instance) up == 1
          unless on (instance, device) max_over_time(rdma_device_info{role=~"vf|sf|smi|software"}[1d])
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is gone, or rdmafs is not mounted"
