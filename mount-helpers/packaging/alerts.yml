# Prometheus alert rules for rdmafs's metrics/rdma.prom. Name this file under rule_files.
#
# rdmafs does the judging, so `accept` and ignore= silence an alert. A fault often has several findings.
# Only the gravest raises an alert, whose description lists them all.
groups:
  - name: rdmafs
    rules:
      # What befalls a whole card befalls both of its functions. One that has gone keeps its last findings.
      - record: rdmafs:fault
        expr: >
          rdma_health_finding{severity!="note"}
          unless on (instance, pci, check) label_replace(
          rdma_health_finding{severity!="note", port="", pci=~".*\\.0"}, "pci", "$1.1", "pci", "(.*)\\.0")
          unless (rdma_health_finding{check!="device_missing"} and on (instance, device, pci)
          rdma_health_finding{check="device_missing"})

      # After a reboot without it, the names shift, and its name may be a healthy adapter's.
      - alert: RdmaDeviceMissing
        expr: >
          max without (check, severity)
          (rdmafs:fault{check="device_missing"} unless on (instance, device) rdma_device_readable)
          or max without (check, severity, device)
          (rdmafs:fault{check="device_missing"} and on (instance, device) rdma_device_readable)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ or $labels.device "The adapter" }}{{ with $labels.pci }} at {{ . }}{{ end }}
            on {{ $labels.instance }} is gone

      - alert: RdmaDeviceUnreadable
        expr: max without (check, severity, port) (rdmafs:fault{check="unreadable"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: '{{ or $labels.device "The RDMA stack" }} on {{ $labels.instance }} does not answer'
          description: &findings >-
            {{ range printf "rdma_health_finding_info{instance=%q, device=%q, pci=%q, port=~'%s|'}"
            $labels.instance $labels.device $labels.pci $labels.port | query | sortByLabel "check" -}}
            {{ .Labels.check }}: {{ with .Labels.found }}found {{ . }}, {{ end -}}
            expected {{ .Labels.expected }}; {{ .Labels.advice -}}
            {{ with .Labels.serial }} (serial {{ . }}){{ end }}.{{ "\n" }}{{ end }}

      - alert: RdmaLinkDown
        expr: max without (check, severity) (rdmafs:fault{check=~"link_down|no_subnet_manager"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} port {{ $labels.port }} on {{ $labels.instance }} is down"
          description: *findings

      # A link that flaps is often down, which must not end this alert each time.
      - alert: RdmaLinkFlapping
        expr: >
          max without (check, severity) (rdmafs:fault{check="link_flaps"})
          unless on (instance, device, port) ALERTS{alertname="RdmaLinkDown", alertstate="firing"}
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} port {{ $labels.port }} on {{ $labels.instance }} keeps going down"
          description: *findings

      - alert: RdmaLinkRateDropped
        expr: >
          rdma_port_rate_bytes_per_second * on (job, instance, device, port) group_right ()
          max without (check, severity) (rdmafs:fault{check="link_rate"})
          unless on (instance, device, port) rdmafs:fault{check=~"link_down|no_subnet_manager|link_flaps"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.device }} port {{ $labels.port }} on {{ $labels.instance }}
            has slowed to {{ $value | humanize }}B/s
          description: *findings

      - alert: RdmaErrorsRising
        expr: >
          max without (check, severity, counter)
          ((rdmafs:fault{counter!=""} or rdmafs:fault{check=~"crc_errors|fec_.*"}) and rdmafs:fault{port!=""})
          unless on (instance, device, port) rdmafs:fault{check=~"link_.*|no_subnet_manager", counter=""}
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "Errors keep rising on {{ $labels.device }} port {{ $labels.port }} of {{ $labels.instance }}"
          description: *findings

      # All other findings, unless an alert above, or one that says where, explains them.
      - alert: RdmaNodeFinding
        expr: >
          rdmafs:fault{check!~"device_missing|unreadable|link_.*|no_subnet_manager|crc_errors|fec_.*"}
          unless rdmafs:fault{counter!="", port!=""}
          unless on (instance, device, port) ALERTS{alertname="RdmaLinkDown"}
          unless (rdmafs:fault{severity="warning"} and on (instance, device, port)
          ALERTS{alertname=~"RdmaLinkFlapping|RdmaLinkRateDropped|RdmaErrorsRising"})
          unless (rdmafs:fault{check=~"no_completion_cmds|firmware_fault"} and on (instance, device)
          ALERTS{alertname="RdmaDeviceUnreadable"})
          unless (rdmafs:fault{check="expected_ports"} and on (instance)
          rdmafs:fault{check=~"link_down|device_missing|unreadable|no_(subnet_manager|driver|device|adapter)"})
          unless (rdmafs:fault{check="expected_ports", expected=~".*x.*"} and on (instance)
          rdmafs:fault{check="link_rate"})
        for: 5m
        annotations:
          summary: >-
            {{ with $labels.device }}{{ . }}{{ with $labels.port }} port {{ . }}{{ end }} on {{ end -}}
            {{ $labels.instance }} has the finding {{ $labels.check }}
          description: *findings

      - alert: RdmafsNotMounted
        expr: >
          (last_over_time(rdma_health_status[1d]) unless rdma_health_status) and on (job, instance) up == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "rdmafs is no longer mounted on {{ $labels.instance }}, so nothing watches its adapters"

      # The rest are for whoever looks into a failed job. A program's own bug raises this one too.
      - alert: RdmaFatalErrors
        expr: >
          rdma_error_rise{kind="fatal"} > 0
          unless on (instance, device) rdma_device_info{role=~"vf|sf|smi|software"}
          unless on (instance, device, port) rdmafs:fault
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.counter }} rose by {{ $value }} on {{ $labels.device }} of {{ $labels.instance }}"

      # Error counters only: port_xmit_wait saturates on a healthy fabric.
      - alert: RdmaCounterSaturated
        expr: >
          rdma_stat_saturated == 1 and rdma_errors_total
          unless on (instance, device) rdma_device_info{role=~"vf|sf|smi|software"}
          unless on (instance, device, port) rdmafs:fault
        for: 5m
        labels:
          severity: info
        annotations:
          summary: >-
            {{ $labels.counter }} on {{ $labels.device }} of {{ $labels.instance }}
            is stuck at its maximum and hides new errors until it is reset

      # It needs metrics-cables/cables.prom. No vendor confirms the threshold of 3 dB in a week.
      - alert: RdmaLightFading
        expr: >
          rdma_cable_receive_power_watts < 0.5 * rdma_cable_receive_power_watts offset 7d
          and on (instance, device, port, netdev) (rdma_cable_info and rdma_cable_info offset 7d)
          and on (instance, device, port) rdma_port_up == 1
          unless on (instance, device, port) rdmafs:fault
        for: 1h
        labels:
          severity: info
        annotations:
          summary: >-
            {{ $labels.device }} port {{ $labels.port }} on {{ $labels.instance }}
            receives less than half the light of a week ago
