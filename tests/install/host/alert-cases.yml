# Unit tests for the alert rules: promtool test rules alert-cases.yml
# tests/mounted/test_alerts.py runs them on what rdmafs really exports.
rule_files:
  - ../../../mount-helpers/packaging/alerts.yml

tests:
  - name: a dead cable is one alert until it is back, whatever else it causes, and a note is none
    interval: 1m
    input_series:
      - series: rdma_health_finding{instance="n1", device="a", port="1", check="link_down", severity="critical"}
        values: 1x9 stale
      - series: rdma_health_finding{instance="n1", device="a", port="1", check="link_flaps", severity="warning"}
        values: 1x9 stale
      - series: rdma_health_finding{instance="n1", counter="symbol_error", device="a", port="1", check="symbol_error", severity="warning"}
        values: 1x9 stale
      - series: rdma_health_finding{instance="n1", device="a", port="1", check="optics", severity="warning"}
        values: 1x9 stale
      - series: rdma_health_finding{instance="n1", expected="8", check="expected_ports", severity="critical"}
        values: 1x9 stale
      - series: rdma_health_finding{instance="n1", device="b", port="1", check="link_down", severity="note"}
        values: 1x19
      - series: rdma_health_finding_info{instance="n1", device="a", port="1", check="link_down", found="DOWN", expected="ACTIVE", advice="reseat its cable"}
        values: 1x9
      - series: rdma_health_finding_info{instance="n1", device="a", port="1", check="symbol_error", expected="<=24/60s", advice="clean it"}
        values: 1x9
    alert_rule_test:
      - {eval_time: 1m, alertname: RdmaLinkDown}
      - eval_time: 8m
        alertname: RdmaLinkDown
        exp_alerts:
          - exp_labels: {instance: n1, severity: critical, device: a, port: "1"}
            exp_annotations:
              summary: a port 1 on n1 is down
              description: "link_down: found DOWN, expected ACTIVE; reseat its cable.\nsymbol_error: expected <=24/60s; clean it.\n"
      - {eval_time: 8m, alertname: RdmaLinkFlapping}
      - {eval_time: 8m, alertname: RdmaErrorsRising}
      - {eval_time: 8m, alertname: RdmaNodeFinding}
      - {eval_time: 11m, alertname: RdmaLinkDown}

  - name: a flapping link is one alert, which its short falls do not end
    interval: 1m
    input_series:
      - series: rdma_health_finding{instance="n1", device="a", port="1", check="link_flaps", severity="warning"}
        values: 1x19
      - series: rdma_health_finding{instance="n1", device="a", port="1", check="link_down", severity="critical"}
        values: _x6 1 stale
      - series: rdma_health_finding{instance="n1", device="a", port="1", check="crc_errors", severity="warning"}
        values: 1x19
    alert_rule_test:
      - eval_time: 6m
        alertname: RdmaLinkFlapping
        exp_alerts:
          - exp_labels: {instance: n1, severity: warning, device: a, port: "1"}
            exp_annotations:
              summary: a port 1 on n1 keeps going down
              description: ""
      - {eval_time: 6m, alertname: RdmaLinkDown}
      - {eval_time: 6m, alertname: RdmaErrorsRising}
      - {eval_time: 6m, alertname: RdmaNodeFinding}

  - name: a slow link explains a missed rate, but not a missing port
    interval: 1m
    input_series:
      - series: rdma_health_finding{instance="n1", device="a", port="1", check="link_rate", severity="warning"}
        values: 1x9
      - series: rdma_port_rate_bytes_per_second{instance="n1", device="a", port="1"}
        values: 25000000000x9
      - series: rdma_health_finding{instance="n1", expected="8x400", check="expected_ports", severity="critical"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", expected="10", check="expected_ports", severity="critical"}
        values: 1x9
    alert_rule_test:
      - eval_time: 6m
        alertname: RdmaLinkRateDropped
        exp_alerts:
          - exp_labels: {instance: n1, severity: warning, device: a, port: "1"}
            exp_annotations:
              summary: a port 1 on n1 has slowed to 25GB/s
              description: ""
      - eval_time: 6m
        alertname: RdmaNodeFinding
        exp_alerts:
          - exp_labels: {instance: n1, severity: critical, check: expected_ports, expected: "10"}
            exp_annotations:
              summary: n1 has the finding expected_ports
              description: ""

  - name: a dirty cable is one alert, but hides nothing critical
    interval: 1m
    input_series:
      - series: rdma_health_finding{instance="n1", counter="symbol_error", device="a", port="1", check="symbol_error", severity="warning"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", counter="link_error_recovery", device="a", port="1", check="link_error_recovery", severity="warning"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", device="a", port="1", check="fec_uncorrected", severity="warning"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", device="a", port="1", check="optics", severity="warning"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", device="a", port="1", check="no_address", severity="critical"}
        values: 1x9
    alert_rule_test:
      - eval_time: 6m
        alertname: RdmaErrorsRising
        exp_alerts:
          - exp_labels: {instance: n1, severity: warning, device: a, port: "1"}
            exp_annotations:
              summary: Errors keep rising on a port 1 of n1
              description: ""
      - eval_time: 6m
        alertname: RdmaNodeFinding
        exp_alerts:
          - exp_labels: {instance: n1, severity: critical, check: no_address, device: a, port: "1"}
            exp_annotations:
              summary: a port 1 on n1 has the finding no_address
              description: ""

  - name: a dim module is one alert, which names the cable to pull
    interval: 1m
    input_series:
      - series: rdma_health_finding{instance="n1", device="a", port="1", pci="0000:43:00.0", check="optics", severity="warning"}
        values: 1x9
      - series: rdma_health_finding_info{instance="n1", device="a", port="1", pci="0000:43:00.0", check="optics", found="4.1dB,rx_low", expected=">=-8.0dBm", advice="clean or replace its cable", serial="MT17"}
        values: 1x9
    alert_rule_test:
      - eval_time: 6m
        alertname: RdmaNodeFinding
        exp_alerts:
          - exp_labels: {instance: n1, severity: warning, check: optics, device: a, port: "1", pci: "0000:43:00.0"}
            exp_annotations:
              summary: a port 1 on n1 has the finding optics
              description: "optics: found 4.1dB,rx_low, expected >=-8.0dBm; clean or replace its cable (serial MT17).\n"
      - {eval_time: 6m, alertname: RdmaErrorsRising}

  - name: a device that stays unreadable is one alert; one slow answer is none
    interval: 1m
    input_series:
      - series: rdma_health_finding{instance="n1", device="stalled", check="unreadable", severity="critical"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", device="stalled", counter="no_completion_cmds", check="no_completion_cmds", severity="critical"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", device="slow", check="unreadable", severity="critical"}
        values: _x6 1 stale
    alert_rule_test:
      - eval_time: 6m
        alertname: RdmaDeviceUnreadable
        exp_alerts:
          - exp_labels: {instance: n1, severity: critical, device: stalled}
            exp_annotations:
              summary: stalled on n1 does not answer
              description: ""
      - {eval_time: 6m, alertname: RdmaNodeFinding}
      - {eval_time: 6m, alertname: RdmaErrorsRising}

  - name: a lost card is one alert, which does not name the healthy adapter that has its name
    interval: 1m
    input_series:
      - series: rdma_health_finding{instance="n1", device="mlx5_6", pci="0000:43:00.0", check="device_missing", severity="critical"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", device="mlx5_7", pci="0000:43:00.1", check="device_missing", severity="critical"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", device="mlx5_9", pci="0000:63:00.1", check="device_missing", severity="critical"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", device="mlx5_6", port="1", pci="0000:43:00.0", check="link_down", severity="critical"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", device="mlx5_9", port="1", pci="0000:63:00.1", check="link_flaps", severity="warning"}
        values: 1x9
      - series: rdma_health_finding{instance="n1", device="mlx5_9", pci="0000:63:00.1", check="pcie_link", severity="warning"}
        values: 1x9
      - series: rdma_device_readable{instance="n1", device="mlx5_6"}
        values: 1x9
    alert_rule_test:
      - {eval_time: 6m, alertname: RdmaLinkDown}
      - {eval_time: 6m, alertname: RdmaLinkFlapping}
      - {eval_time: 6m, alertname: RdmaNodeFinding}
      - eval_time: 6m
        alertname: RdmaDeviceMissing
        exp_alerts:
          - exp_labels: {instance: n1, severity: critical, pci: "0000:43:00.0"}
            exp_annotations:
              summary: The adapter at 0000:43:00.0 on n1 is gone
          - exp_labels: {instance: n1, severity: critical, device: mlx5_9, pci: "0000:63:00.1"}
            exp_annotations:
              summary: mlx5_9 at 0000:63:00.1 on n1 is gone

  - name: stopping rdmafs is one alert, and none if the whole host is down
    interval: 1m
    input_series:
      - series: rdma_health_status{job="node", instance="n1"}
        values: 0x4 stale
      - series: rdma_device_readable{job="node", instance="n1", device="a"}
        values: 1x4 stale
      - series: up{job="node", instance="n1"}
        values: 1x19
      - series: rdma_health_status{job="node", instance="n2"}
        values: 0x4 stale
      - series: up{job="node", instance="n2"}
        values: 1x4 0x14
    alert_rule_test:
      - {eval_time: 10m, alertname: RdmafsNotMounted}
      - eval_time: 16m
        alertname: RdmafsNotMounted
        exp_alerts:
          - exp_labels: {instance: n1, severity: warning, job: node}
            exp_annotations:
              summary: rdmafs is no longer mounted on n1, so nothing watches its adapters
      - {eval_time: 16m, alertname: RdmaDeviceMissing}

  - name: one burst of fatal errors is visible, and teardown never is
    interval: 1m
    input_series:
      - series: rdma_error_rise{instance="n1", device="a", port="1", counter="req_remote_access_errors", kind="fatal"}
        values: 0 3x9 0x20
      - series: rdma_error_rise{instance="n1", device="a", port="1", counter="resp_cqe_flush_error", kind="teardown"}
        values: 900x30
    alert_rule_test:
      - eval_time: 2m
        alertname: RdmaFatalErrors
        exp_alerts:
          - exp_labels: {instance: n1, severity: info, device: a, port: "1", counter: req_remote_access_errors, kind: fatal}
            exp_annotations:
              summary: req_remote_access_errors rose by 3 on a of n1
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
