groups:
  - name: finishline
    rules:
      # These three count requests to a provider. A call's last one is an outcome, and
      # each earlier one a recovery, under the provider that it went to. "or" keeps
      # every series of both, as only recoveries have the label action; "+" would drop
      # a provider that has only one of them.
      - record: provider:finishline_calls:increase15m
        expr: |
          sum by (provider) (
            increase(finishline_outcomes_total[15m]) or increase(finishline_recoveries_total[15m])
          )
      - record: provider:finishline_cuts:increase15m
        expr: |
          sum by (provider) (
            increase(finishline_outcomes_total{detail="cut"}[15m]) or increase(finishline_recoveries_total{detail="cut"}[15m])
          )
      - record: provider:finishline_empty_answers:increase15m
        expr: |
          sum by (provider) (
            increase(finishline_outcomes_total{detail="empty_output"}[15m]) or increase(finishline_recoveries_total{detail="empty_output"}[15m])
          )
      - record: provider:finishline_endings:increase15m
        expr: sum by (provider) (increase(finishline_finish_reasons_total[15m]))
      - record: provider_reason:finishline_truncations:increase15m
        expr: sum by (provider, reason) (increase(finishline_finish_reasons_total{reason=~"length|content_filter"}[15m]))
      # The words left out have class other, but the proxy knows them.
      - record: provider_native_reason:finishline_unknown_endings:sum
        expr: |
          sum by (provider, native_reason) (
            finishline_finish_reasons_total{reason="other", native_reason!~"(?i)pause_turn|compaction|server_timeout|requires_continuation|schema_enforcement_failed|max_messages|reasoning_deadline_exceeded|steered"}
          )

      # A word seen once makes a series that starts at 1 and never rises, so
      # increase() cannot find it. This looks for a series that was not there.
      - alert: FinishlineNewUnknownReason
        expr: |
          provider_native_reason:finishline_unknown_endings:sum
          unless
          last_over_time(provider_native_reason:finishline_unknown_endings:sum[7d] offset 1h)
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.provider }} ended a turn with the unknown reason {{ $labels.native_reason }}"
          description: Such turns are reported as failed. If the word has a known meaning, add it to the provider's reasons in the config.

      # A rise is at least five cases, a share above a floor, and more than twice
      # the share of the day before. "unless" lets it fire with no day before.
      - alert: FinishlineCutsRising
        expr: |
          (provider:finishline_cuts:increase15m >= 5) / provider:finishline_calls:increase15m > 0.02
          unless
          provider:finishline_cuts:increase15m / provider:finishline_calls:increase15m
            <= 2 * sum_over_time(provider:finishline_cuts:increase15m[1d] offset 1h)
              / sum_over_time(provider:finishline_calls:increase15m[1d] offset 1h)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to {{ $labels.provider }} are cut"
          description: Responses stop before their end, even if recovery hides that from callers. Check the provider's status, the network to it, and timeouts.idle.

      - alert: FinishlineTruncationRising
        expr: |
          (provider_reason:finishline_truncations:increase15m >= 5) / on (provider) group_left () provider:finishline_endings:increase15m > 0.1
          unless
          provider_reason:finishline_truncations:increase15m / on (provider) group_left () provider:finishline_endings:increase15m
            <= 2 * sum_over_time(provider_reason:finishline_truncations:increase15m[1d] offset 1h)
              / on (provider) group_left () sum_over_time(provider:finishline_endings:increase15m[1d] offset 1h)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of endings from {{ $labels.provider }} are {{ $labels.reason }}"
          description: For length, raise the output token limit. For content_filter, look at the prompts and the provider's filter settings.

      - alert: FinishlineEmptyAnswersRising
        expr: |
          (provider:finishline_empty_answers:increase15m >= 5) / provider:finishline_calls:increase15m > 0.02
          unless
          provider:finishline_empty_answers:increase15m / provider:finishline_calls:increase15m
            <= 2 * sum_over_time(provider:finishline_empty_answers:increase15m[1d] offset 1h)
              / sum_over_time(provider:finishline_calls:increase15m[1d] offset 1h)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to {{ $labels.provider }} end with no output"
          description: The provider ends turns without producing anything, even if recovery hides that from callers. Find the model on the dashboard; a retry often helps.

      - alert: FinishlineReloadFailed
        expr: finishline_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} refused its new config"
          description: The old config is still in use, and the next restart will fail. The log names the line and the cause.

      - alert: FinishlineStoreDown
        expr: finishline_store_up == 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot write to its store"
          description: Calls that send an invocation or session id get 503. The log has the cause.
