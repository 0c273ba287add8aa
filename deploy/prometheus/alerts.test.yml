# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a word seen once fires for an hour, though its series never rises
    interval: 1m
    input_series:
      - series: finishline_finish_reasons_total{provider="a", reason="other", native_reason="odd"}
        values: _x10 1x100
    alert_rule_test:
      - {eval_time: 9m, alertname: FinishlineNewUnknownReason, exp_alerts: []}
      - eval_time: 10m
        alertname: FinishlineNewUnknownReason
        exp_alerts:
          - exp_labels: {severity: warning, provider: a, native_reason: odd}
            exp_annotations:
              summary: a ended a turn with the unknown reason odd
              description: Such turns are reported as failed. If the word has a known meaning, add it to the provider's reasons in the config.
      - {eval_time: 75m, alertname: FinishlineNewUnknownReason, exp_alerts: []}

  - name: a word is new per provider, not per replica or restart
    interval: 1m
    input_series:
      - series: finishline_finish_reasons_total{instance="1", provider="a", reason="other", native_reason="odd"}
        values: 1x20 stale
      - series: finishline_finish_reasons_total{instance="2", provider="a", reason="other", native_reason="odd"}
        values: _x120 1x20
      - series: finishline_finish_reasons_total{instance="2", provider="b", reason="other", native_reason="odd"}
        values: _x120 1x20
    alert_rule_test:
      - eval_time: 125m
        alertname: FinishlineNewUnknownReason
        exp_alerts:
          - exp_labels: {severity: warning, provider: b, native_reason: odd}
            exp_annotations:
              summary: b ended a turn with the unknown reason odd
              description: Such turns are reported as failed. If the word has a known meaning, add it to the provider's reasons in the config.

  - name: known words are not reported
    interval: 1m
    input_series:
      - series: finishline_finish_reasons_total{provider="a", reason="stop", native_reason="eos"}
        values: 1+1x10
      - series: finishline_finish_reasons_total{provider="a", reason="other", native_reason="pause_turn"}
        values: 1+1x10
    alert_rule_test:
      - {eval_time: 5m, alertname: FinishlineNewUnknownReason, exp_alerts: []}

  - name: cut fires on a rise, not when steady, slight or rare
    interval: 1m
    input_series:
      - series: finishline_outcomes_total{provider="rise", detail=""}
        values: 0+90x160
      - series: finishline_outcomes_total{provider="rise", detail="cut"}
        values: 0x120 10+10x39
      - series: finishline_outcomes_total{provider="steady", detail=""}
        values: 0+90x160
      - series: finishline_outcomes_total{provider="steady", detail="cut"}
        values: 0+10x160
      - series: finishline_outcomes_total{provider="slight", detail=""}
        values: 0+99x160
      - series: finishline_outcomes_total{provider="slight", detail="cut"}
        values: 0x120 1+1x39
      - series: finishline_outcomes_total{provider="rare", detail=""}
        values: 0+1x160
      - series: finishline_outcomes_total{provider="rare", detail="cut"}
        values: 0x130 2x29
    alert_rule_test:
      - {eval_time: 120m, alertname: FinishlineCutsRising, exp_alerts: []}
      - eval_time: 140m
        alertname: FinishlineCutsRising
        exp_alerts:
          - exp_labels: {severity: warning, provider: rise}
            exp_annotations:
              summary: 10% of calls to rise are cut
              description: Responses stop before their end. Check the provider's status, the network to it, and timeouts.idle.

  - name: cut fires with no history
    interval: 1m
    input_series:
      - series: finishline_outcomes_total{provider="new", detail=""}
        values: 0+90x30
      - series: finishline_outcomes_total{provider="new", detail="cut"}
        values: 0+10x30
    alert_rule_test:
      - {eval_time: 3m, alertname: FinishlineCutsRising, exp_alerts: []}
      - eval_time: 20m
        alertname: FinishlineCutsRising
        exp_alerts:
          - exp_labels: {severity: warning, provider: new}
            exp_annotations:
              summary: 10% of calls to new are cut
              description: Responses stop before their end. Check the provider's status, the network to it, and timeouts.idle.

  - name: empty_output fires on a rise, not when steady, slight or rare
    interval: 1m
    input_series:
      - series: finishline_outcomes_total{provider="rise", detail=""}
        values: 0+90x160
      - series: finishline_outcomes_total{provider="rise", detail="empty_output"}
        values: 0x120 10+10x39
      - series: finishline_outcomes_total{provider="steady", detail=""}
        values: 0+90x160
      - series: finishline_outcomes_total{provider="steady", detail="empty_output"}
        values: 0+10x160
      - series: finishline_outcomes_total{provider="slight", detail=""}
        values: 0+99x160
      - series: finishline_outcomes_total{provider="slight", detail="empty_output"}
        values: 0x120 1+1x39
      - series: finishline_outcomes_total{provider="rare", detail=""}
        values: 0+1x160
      - series: finishline_outcomes_total{provider="rare", detail="empty_output"}
        values: 0x130 2x29
    alert_rule_test:
      - {eval_time: 120m, alertname: FinishlineEmptyAnswersRising, exp_alerts: []}
      - eval_time: 140m
        alertname: FinishlineEmptyAnswersRising
        exp_alerts:
          - exp_labels: {severity: warning, provider: rise}
            exp_annotations:
              summary: 10% of calls to rise end with no output
              description: The provider ends turns without producing anything. Find the model on the dashboard; a retry often helps.

  - name: empty_output fires with no history
    interval: 1m
    input_series:
      - series: finishline_outcomes_total{provider="new", detail=""}
        values: 0+90x30
      - series: finishline_outcomes_total{provider="new", detail="empty_output"}
        values: 0+10x30
    alert_rule_test:
      - {eval_time: 3m, alertname: FinishlineEmptyAnswersRising, exp_alerts: []}
      - eval_time: 20m
        alertname: FinishlineEmptyAnswersRising
        exp_alerts:
          - exp_labels: {severity: warning, provider: new}
            exp_annotations:
              summary: 10% of calls to new end with no output
              description: The provider ends turns without producing anything. Find the model on the dashboard; a retry often helps.

  - name: truncation fires for the class that rose, not when steady or slight
    interval: 1m
    input_series:
      - series: finishline_finish_reasons_total{provider="rise", reason="stop"}
        values: 0+60x160
      - series: finishline_finish_reasons_total{provider="rise", reason="content_filter"}
        values: 0+15x160
      - series: finishline_finish_reasons_total{provider="rise", reason="length"}
        values: 0+1x120 145+25x39
      - series: finishline_finish_reasons_total{provider="slight", reason="stop"}
        values: 0+95x160
      - series: finishline_finish_reasons_total{provider="slight", reason="length"}
        values: 0x120 5+5x39
    alert_rule_test:
      - {eval_time: 120m, alertname: FinishlineTruncationRising, exp_alerts: []}
      - eval_time: 140m
        alertname: FinishlineTruncationRising
        exp_alerts:
          - exp_labels: {severity: warning, provider: rise, reason: length}
            exp_annotations:
              summary: 25% of endings from rise are length
              description: For length, raise the output token limit. For content_filter, look at the prompts and the provider's filter settings.

  - name: a refused reload fires until one succeeds
    interval: 1m
    input_series:
      - series: finishline_config_last_reload_successful{instance="p"}
        values: 1x4 0x9 1x5
    alert_rule_test:
      - {eval_time: 4m, alertname: FinishlineReloadFailed, exp_alerts: []}
      - eval_time: 12m
        alertname: FinishlineReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning, instance: p}
            exp_annotations:
              summary: p refused its new config
              description: The old config is still in use, and the next restart will fail. The log names the line and the cause.
      - {eval_time: 16m, alertname: FinishlineReloadFailed, exp_alerts: []}

  - name: a store outage fires once it has lasted a minute
    interval: 1m
    input_series:
      - series: finishline_store_up{instance="p"}
        values: 1 0 1 0x3 1
    alert_rule_test:
      - {eval_time: 1m, alertname: FinishlineStoreDown, exp_alerts: []}
      - eval_time: 5m
        alertname: FinishlineStoreDown
        exp_alerts:
          - exp_labels: {severity: warning, instance: p}
            exp_annotations:
              summary: p cannot reach its store
              description: Calls that send an invocation or session id get 503. The log has the cause.
      - {eval_time: 7m, alertname: FinishlineStoreDown, exp_alerts: []}
