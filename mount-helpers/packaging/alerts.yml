# Prometheus alert rules for rdmafs's metrics/rdma.prom. Name this file under rule_files.
# Virtual functions and the like come, go and idle by design, so the rules leave them alone.
# rdmafs forgets at a reboot, so the rules for what is lost also use Prometheus's own history.
groups:
  - name: rdmafs
    rules:
      # A port that has not been up for a week is taken to have no cable.
      - alert: RdmaLinkDown
        expr: >
          ((rdma_port_up == 0 and max_over_time(rdma_port_up[7d]) == 1)
          or (rdma_port_up and on (instance, device, port) rdma_health_finding{check=~"link_down|no_subnet_manager"}))
          unless on (instance, device, port) rdma_port_info{role=~"vf|sf|smi|software|representor"}
          unless on (instance, device, port) rdma_health_finding{check=~"link_down|no_subnet_manager", severity="note"}
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} port {{ $labels.port }} on {{ $labels.instance }} is down"

      - alert: RdmaLinkFlapping
        expr: max without (check, severity) (rdma_health_finding{check="link_flaps", severity!="note"})
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} port {{ $labels.port }} on {{ $labels.instance }} keeps going down"

      # Release 0.1.0 passed on the rates that drivers make up for ports that are down.
      - alert: RdmaLinkRateDropped
        expr: >
          ((rdma_port_rate_bytes_per_second
          < max_over_time((rdma_port_rate_bytes_per_second and rdma_port_up == 1)[7d:5m]))
          or (rdma_port_rate_bytes_per_second and on (instance, device, port) rdma_health_finding{check="link_rate"}))
          and rdma_port_up == 1
          unless on (instance, device, port) rdma_port_info{role=~"vf|sf|smi|software|representor"}
          unless on (instance, device, port) rdma_health_finding{check="link_rate", severity="note"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.device }} port {{ $labels.port }} on {{ $labels.instance }}
            has slowed to {{ $value | humanize }}B/s

      - alert: RdmaErrorsRising
        expr: >
          max without (check, severity) (rdma_health_finding{counter!="", severity!="note"})
          unless on (instance, device) rdma_device_info{role=~"vf|sf|smi|software"}
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.counter }} keeps rising on {{ $labels.device }} of {{ $labels.instance }}"

      # A program's own bug raises these too, so this is for whoever looks into a failed job.
      - alert: RdmaFatalErrors
        expr: >
          rdma_error_rise{kind="fatal"} > 0
          unless on (instance, device) rdma_device_info{role=~"vf|sf|smi|software"}
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.counter }} rose by {{ $value }} on {{ $labels.device }} of {{ $labels.instance }}"

      # Error counters only: port_xmit_wait saturates on a healthy fabric.
      - alert: RdmaCounterSaturated
        expr: >
          rdma_stat_saturated == 1 and rdma_errors_total
          unless on (instance, device) rdma_device_info{role=~"vf|sf|smi|software"}
        for: 5m
        labels:
          severity: info
        annotations:
          summary: >-
            {{ $labels.counter }} on {{ $labels.device }} of {{ $labels.instance }}
            is stuck at its maximum and hides new errors until it is reset

      - alert: RdmaDeviceUnreadable
        expr: >
          (rdma_device_readable == 0 or max without (check, severity) (rdma_health_finding{check="unreadable"}))
          unless on (instance, device) rdma_device_info{role=~"vf|sf|smi|software"}
          unless on (instance, device) rdma_health_finding{check="unreadable", severity="note"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} does not answer; see daemon/log"

      # A device that is gone has no series left for the other rules to see.
      - alert: RdmaDeviceMissing
        expr: >
          ((max_over_time(rdma_device_readable[1d]) unless rdma_device_readable)
          or max without (check, severity) (rdma_health_finding{check="device_missing"}))
          and on (job, instance) up == 1
          unless on (instance, device) max_over_time(rdma_device_info{role=~"vf|sf|smi|software"}[1d])
          unless on (instance, device) rdma_health_finding{check="device_missing", severity="note"}
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is gone, or rdmafs is not mounted"

      - alert: RdmaNodeFinding
        expr: >
          rdma_health_finding{severity!="note", counter="",
          check!~"link_down|no_subnet_manager|link_flaps|link_rate|unreadable|device_missing"}
        for: 5m
        annotations:
          summary: "{{ $labels.instance }} has the finding {{ $labels.check }}; see its health file"
