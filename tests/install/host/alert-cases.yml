# Unit tests for the alert rules: promtool test rules alert-cases.yml
rule_files:
  - ../../../mount-helpers/packaging/alerts.yml

tests:
  - name: a link that goes down fires until it is back; a port without a cable never does
    interval: 1m
    input_series:
      - series: rdma_port_up{instance="n1", device="mlx5_0", port="1"}
        values: 1x9 0x9 1x9
      - series: rdma_port_up{instance="n1", device="mlx5_0", port="2"}
        values: 0x29
    alert_rule_test:
      - {eval_time: 11m, alertname: RdmaLinkDown}
      - eval_time: 13m
        alertname: RdmaLinkDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: n1, device: mlx5_0, port: "1"}
            exp_annotations: {summary: mlx5_0 port 1 on n1 is down}
      - {eval_time: 21m, alertname: RdmaLinkDown}

  - name: findings fire under the alerts' own names, and notes do not
    interval: 1m
    input_series:
      - series: rdma_health_finding{instance="n1", device="a", port="1", check="link_flaps", severity="warning"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", device="b", port="1", check="link_flaps", severity="note"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", device="c", port="1", check="no_subnet_manager", severity="critical"}
        values: 1x9
      - series: rdma_port_up{instance="n1", device="c", port="1"}
        values: 0x9
      - series: rdma_health_finding{instance="n1", device="d", port="1", check="link_down", severity="note"}
        values: 1x9
      - series: rdma_port_up{instance="n1", device="d", port="1"}
        values: 1 0x8
      - series: rdma_health_finding{instance="n1", check="expected_ports", severity="critical", expected="8"}
        values: 1x9
    alert_rule_test:
      - eval_time: 6m
        alertname: RdmaLinkFlapping
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1, device: a, port: "1"}
            exp_annotations: {summary: a port 1 on n1 keeps going down}
      - eval_time: 6m
        alertname: RdmaLinkDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: n1, device: c, port: "1"}
            exp_annotations: {summary: c port 1 on n1 is down}
      - eval_time: 6m
        alertname: RdmaNodeFinding
        exp_alerts:
          - exp_labels: {severity: critical, instance: n1, check: expected_ports, expected: "8"}
            exp_annotations: {summary: n1 has the finding expected_ports; see its health file}

  - name: a link that comes back slower fires; one that is down, or got faster, does not
    interval: 1m
    input_series:
      - series: rdma_port_rate_bytes_per_second{instance="n1", device="slower", port="1"}
        values: 50000000000x9 25000000000x9
      - series: rdma_port_up{instance="n1", device="slower", port="1"}
        values: 1x19
      - series: rdma_port_rate_bytes_per_second{instance="n1", device="down", port="1"}
        values: 50000000000x9 1250000000x9
      - series: rdma_port_up{instance="n1", device="down", port="1"}
        values: 1x9 0x9
      - series: rdma_port_rate_bytes_per_second{instance="n1", device="faster", port="1"}
        values: 25000000000x9 50000000000x9
      - series: rdma_port_up{instance="n1", device="faster", port="1"}
        values: 1x19
    alert_rule_test:
      - {eval_time: 12m, alertname: RdmaLinkRateDropped}
      - eval_time: 16m
        alertname: RdmaLinkRateDropped
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1, device: slower, port: "1"}
            exp_annotations: {summary: slower port 1 on n1 has slowed to 25GB/s}

  - name: errors above their threshold fire, one burst of fatal ones is visible, and teardown never fires
    interval: 1m
    input_series:
      - series: rdma_health_finding{instance="n1", device="mlx5_0", port="1", check="symbol_error", counter="symbol_error", severity="warning"}
        values: 1x9
      - series: rdma_error_rise{instance="n1", device="mlx5_0", port="1", counter="req_remote_access_errors", kind="fatal"}
        values: 0 3x9 0x20
      - series: rdma_error_rise{instance="n1", device="mlx5_0", port="1", counter="resp_cqe_flush_error", kind="teardown"}
        values: 900x30
      - series: rdma_errors_total{instance="n1", device="mlx5_0", port="1", counter="resp_cqe_flush_error"}
        values: 0+90x30
    alert_rule_test:
      - eval_time: 2m
        alertname: RdmaErrorsRising
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1, device: mlx5_0, port: "1", counter: symbol_error}
            exp_annotations: {summary: symbol_error keeps rising on mlx5_0 of n1}
      - eval_time: 2m
        alertname: RdmaFatalErrors
        exp_alerts:
          - exp_labels: {severity: info, instance: n1, device: mlx5_0, port: "1", counter: req_remote_access_errors, kind: fatal}
            exp_annotations: {summary: req_remote_access_errors rose by 3 on mlx5_0 of n1}
      - {eval_time: 25m, alertname: RdmaErrorsRising}
      - {eval_time: 25m, alertname: RdmaFatalErrors}

  - name: a saturated error counter fires until it is reset; other counters do not
    interval: 1m
    input_series:
      - series: rdma_stat_saturated{instance="n1", device="mlx5_0", port="1", counter="link_downed"}
        values: 1x9 0x9
      - series: rdma_errors_total{instance="n1", device="mlx5_0", port="1", counter="link_downed"}
        values: 255x9 0x9
      - series: rdma_stat_saturated{instance="n1", device="mlx5_0", port="1", counter="symbol_error"}
        values: 0x19
      - series: rdma_errors_total{instance="n1", device="mlx5_0", port="1", counter="symbol_error"}
        values: 3x19
      - series: rdma_stat_saturated{instance="n1", device="mlx5_0", port="1", counter="port_xmit_wait"}
        values: 1x19
    alert_rule_test:
      - eval_time: 6m
        alertname: RdmaCounterSaturated
        exp_alerts:
          - exp_labels: {severity: info, instance: n1, device: mlx5_0, port: "1", counter: link_downed}
            exp_annotations:
              summary: link_downed on mlx5_0 of n1 is stuck at its maximum and hides new errors until it is reset
      - {eval_time: 11m, alertname: RdmaCounterSaturated}

  - name: a device that stays unreadable fires; one slow answer does not
    interval: 1m
    input_series:
      - series: rdma_device_readable{instance="n1", device="stalled"}
        values: 1 0x9
      - series: rdma_device_readable{instance="n1", device="slow"}
        values: 1x6 0 1x2
    alert_rule_test:
      - eval_time: 7m
        alertname: RdmaDeviceUnreadable
        exp_alerts:
          - exp_labels: {severity: critical, instance: n1, device: stalled}
            exp_annotations: {summary: stalled on n1 does not answer; see daemon/log}

  - name: a device that vanishes fires, unless its whole host is down
    interval: 1m
    input_series:
      - series: rdma_device_readable{job="node", instance="n1", device="gone"}
        values: 1x4 stale
      - series: rdma_device_readable{job="node", instance="n1", device="kept"}
        values: 1x19
      - series: up{job="node", instance="n1"}
        values: 1x19
      - series: rdma_device_readable{job="node", instance="n2", device="mlx5_0"}
        values: 1x4 stale
      - series: up{job="node", instance="n2"}
        values: 1x4 0x14
    alert_rule_test:
      - {eval_time: 10m, alertname: RdmaDeviceMissing}
      - eval_time: 16m
        alertname: RdmaDeviceMissing
        exp_alerts:
          - exp_labels: {severity: critical, job: node, instance: n1, device: gone}
            exp_annotations: {summary: "gone on n1 is gone, or rdmafs is not mounted"}

  - name: a virtual function that is down, flaps or has gone never fires; its physical function does
    interval: 1m
    input_series:
      - series: up{job="node", instance="n1"}
        values: 1x29
      - series: rdma_port_up{instance="n1", device="pf", port="1"}
        values: 1x9 0x19
      - series: rdma_port_info{instance="n1", device="pf", port="1", role="pf"}
        values: 1x29
      - series: rdma_port_up{instance="n1", device="idle", port="1"}
        values: 1 0 1 0 1 0 1 0x22
      - series: rdma_port_info{instance="n1", device="idle", port="1", role="vf"}
        values: 1x29
      - series: rdma_device_readable{job="node", instance="n1", device="gone"}
        values: 1x4 stale
      - series: rdma_device_info{job="node", instance="n1", device="gone", role="vf"}
        values: 1x4 stale
    alert_rule_test:
      - eval_time: 25m
        alertname: RdmaLinkDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: n1, device: pf, port: "1"}
            exp_annotations: {summary: pf port 1 on n1 is down}
      - {eval_time: 25m, alertname: RdmaLinkFlapping}
      - {eval_time: 25m, alertname: RdmaDeviceMissing}

  - name: a 25 Gb/s port that comes back from a made-up 40 does not fire
    interval: 1m
    input_series:
      - series: rdma_port_rate_bytes_per_second{instance="n1", device="mlx5_0", port="1"}
        values: 3125000000x9 5000000000x9 3125000000x19
      - series: rdma_port_up{instance="n1", device="mlx5_0", port="1"}
        values: 1x9 0x9 1x19
    alert_rule_test:
      - {eval_time: 35m, alertname: RdmaLinkRateDropped}
