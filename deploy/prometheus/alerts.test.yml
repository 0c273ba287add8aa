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
              summary: 10% of requests to rise are cut
              description: Responses stop before their end, even if recovery hides that from callers. Check the provider's status, the network to it, and timeouts.idle.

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
              summary: 10% of requests to new are cut
              description: Responses stop before their end, even if recovery hides that from callers. Check the provider's status, the network to it, and timeouts.idle.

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
              summary: 10% of requests to rise end with no output
              description: The provider ends turns without producing anything, even if recovery hides that from callers. Find the model on the dashboard; a retry often helps.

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
              summary: 10% of requests to new end with no output
              description: The provider ends turns without producing anything, even if recovery hides that from callers. Find the model on the dashboard; a retry often helps.

  - name: cut fires when recovery hides all or part of a rise, not when that is steady, slight or another fault
    interval: 1m
    input_series:
      - series: finishline_outcomes_total{provider="hidden", detail=""}
        values: 0+90x160
      - series: finishline_outcomes_total{provider="hidden", detail="cut"}
        values: 0x160
      - series: finishline_recoveries_total{provider="hidden", action="continue", detail="cut"}
        values: 0x120 10+10x39
      - series: finishline_outcomes_total{provider="partly", detail=""}
        values: 0+70x160
      - series: finishline_outcomes_total{provider="partly", detail="cut"}
        values: 0x120 10+10x39
      - series: finishline_recoveries_total{provider="partly", action="retry", detail="cut"}
        values: 0x120 10+10x39
      - series: finishline_recoveries_total{provider="partly", action="continue", detail="cut"}
        values: 0x120 10+10x39
      - series: finishline_outcomes_total{provider="steady", detail=""}
        values: 0+90x160
      - series: finishline_recoveries_total{provider="steady", action="continue", detail="cut"}
        values: 0+10x160
      - series: finishline_outcomes_total{provider="slight", detail=""}
        values: 0+99x160
      - series: finishline_recoveries_total{provider="slight", action="continue", detail="cut"}
        values: 0x120 1+1x39
      - series: finishline_outcomes_total{provider="other", detail=""}
        values: 0+90x160
      - series: finishline_recoveries_total{provider="other", action="continue", detail="broken_call"}
        values: 0x120 10+10x39
    alert_rule_test:
      - {eval_time: 120m, alertname: FinishlineCutsRising, exp_alerts: []}
      - eval_time: 140m
        alertname: FinishlineCutsRising
        exp_alerts:
          - exp_labels: {severity: warning, provider: hidden}
            exp_annotations:
              summary: 10% of requests to hidden are cut
              description: Responses stop before their end, even if recovery hides that from callers. Check the provider's status, the network to it, and timeouts.idle.
          - exp_labels: {severity: warning, provider: partly}
            exp_annotations:
              summary: 30% of requests to partly are cut
              description: Responses stop before their end, even if recovery hides that from callers. Check the provider's status, the network to it, and timeouts.idle.

  - name: cut fires for the provider that fails, not for the fallback that answers its calls
    interval: 1m
    input_series:
      - series: finishline_outcomes_total{provider="down", detail=""}
        values: 0+50x120 6000x39
      - series: finishline_outcomes_total{provider="down", detail="cut"}
        values: 0x160
      - series: finishline_recoveries_total{provider="down", action="continue", detail="cut"}
        values: 0x120 50+50x39
      - series: finishline_outcomes_total{provider="half", detail=""}
        values: 0+20x120 2410+10x39
      - series: finishline_recoveries_total{provider="half", action="continue", detail="cut"}
        values: 0x120 10+10x39
      # Most of its requests fail in another way, and it has answered no call.
      - series: finishline_recoveries_total{provider="mixed", action="continue", detail="cut"}
        values: 0x120 10+10x39
      - series: finishline_recoveries_total{provider="mixed", action="retry", detail=""}
        values: 0+30x160
      - series: finishline_outcomes_total{provider="fallback", detail=""}
        values: 0+30x120 3700+100x39
      - series: finishline_outcomes_total{provider="fallback", detail="cut"}
        values: 0x160
    alert_rule_test:
      - {eval_time: 120m, alertname: FinishlineCutsRising, exp_alerts: []}
      - eval_time: 140m
        alertname: FinishlineCutsRising
        exp_alerts:
          - exp_labels: {severity: warning, provider: down}
            exp_annotations:
              summary: 100% of requests to down are cut
              description: Responses stop before their end, even if recovery hides that from callers. Check the provider's status, the network to it, and timeouts.idle.
          - exp_labels: {severity: warning, provider: half}
            exp_annotations:
              summary: 50% of requests to half are cut
              description: Responses stop before their end, even if recovery hides that from callers. Check the provider's status, the network to it, and timeouts.idle.
          - exp_labels: {severity: warning, provider: mixed}
            exp_annotations:
              summary: 25% of requests to mixed are cut
              description: Responses stop before their end, even if recovery hides that from callers. Check the provider's status, the network to it, and timeouts.idle.

  - name: empty_output fires when recovery hides all or part of a rise, not when that is steady, slight or another fault
    interval: 1m
    input_series:
      - series: finishline_outcomes_total{provider="hidden", detail=""}
        values: 0+90x160
      - series: finishline_outcomes_total{provider="hidden", detail="empty_output"}
        values: 0x160
      - series: finishline_recoveries_total{provider="hidden", action="retry", detail="empty_output"}
        values: 0x120 10+10x39
      - series: finishline_outcomes_total{provider="partly", detail=""}
        values: 0+70x160
      - series: finishline_outcomes_total{provider="partly", detail="empty_output"}
        values: 0x120 10+10x39
      - series: finishline_recoveries_total{provider="partly", action="retry", detail="empty_output"}
        values: 0x120 10+10x39
      - series: finishline_recoveries_total{provider="partly", action="continue", detail="empty_output"}
        values: 0x120 10+10x39
      - series: finishline_outcomes_total{provider="steady", detail=""}
        values: 0+90x160
      - series: finishline_recoveries_total{provider="steady", action="retry", detail="empty_output"}
        values: 0+10x160
      - series: finishline_outcomes_total{provider="slight", detail=""}
        values: 0+99x160
      - series: finishline_recoveries_total{provider="slight", action="retry", detail="empty_output"}
        values: 0x120 1+1x39
      - series: finishline_outcomes_total{provider="other", detail=""}
        values: 0+90x160
      - series: finishline_recoveries_total{provider="other", action="retry", detail="broken_call"}
        values: 0x120 10+10x39
    alert_rule_test:
      - {eval_time: 120m, alertname: FinishlineEmptyAnswersRising, exp_alerts: []}
      - eval_time: 140m
        alertname: FinishlineEmptyAnswersRising
        exp_alerts:
          - exp_labels: {severity: warning, provider: hidden}
            exp_annotations:
              summary: 10% of requests to hidden end with no output
              description: The provider ends turns without producing anything, even if recovery hides that from callers. Find the model on the dashboard; a retry often helps.
          - exp_labels: {severity: warning, provider: partly}
            exp_annotations:
              summary: 30% of requests to partly end with no output
              description: The provider ends turns without producing anything, even if recovery hides that from callers. Find the model on the dashboard; a retry often helps.

  - name: empty_output fires for the provider that fails, not for the fallback that answers its calls
    interval: 1m
    input_series:
      - series: finishline_outcomes_total{provider="down", detail=""}
        values: 0+50x120 6000x39
      - series: finishline_outcomes_total{provider="down", detail="empty_output"}
        values: 0x160
      - series: finishline_recoveries_total{provider="down", action="retry", detail="empty_output"}
        values: 0x120 50+50x39
      - series: finishline_outcomes_total{provider="half", detail=""}
        values: 0+20x120 2410+10x39
      - series: finishline_recoveries_total{provider="half", action="retry", detail="empty_output"}
        values: 0x120 10+10x39
      # Most of its requests fail in another way, and it has answered no call.
      - series: finishline_recoveries_total{provider="mixed", action="retry", detail="empty_output"}
        values: 0x120 10+10x39
      - series: finishline_recoveries_total{provider="mixed", action="retry", detail=""}
        values: 0+30x160
      - series: finishline_outcomes_total{provider="fallback", detail=""}
        values: 0+30x120 3700+100x39
      - series: finishline_outcomes_total{provider="fallback", detail="empty_output"}
        values: 0x160
    alert_rule_test:
      - {eval_time: 120m, alertname: FinishlineEmptyAnswersRising, exp_alerts: []}
      - eval_time: 140m
        alertname: FinishlineEmptyAnswersRising
        exp_alerts:
          - exp_labels: {severity: warning, provider: down}
            exp_annotations:
              summary: 100% of requests to down end with no output
              description: The provider ends turns without producing anything, even if recovery hides that from callers. Find the model on the dashboard; a retry often helps.
          - exp_labels: {severity: warning, provider: half}
            exp_annotations:
              summary: 50% of requests to half end with no output
              description: The provider ends turns without producing anything, even if recovery hides that from callers. Find the model on the dashboard; a retry often helps.
          - exp_labels: {severity: warning, provider: mixed}
            exp_annotations:
              summary: 25% of requests to mixed end with no output
              description: The provider ends turns without producing anything, even if recovery hides that from callers. Find the model on the dashboard; a retry often helps.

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
              summary: p cannot write to its store
              description: Calls that send an invocation or session id get 503. The log has the cause.
      - {eval_time: 7m, alertname: FinishlineStoreDown, exp_alerts: []}
