cases:
- name: a schedule splits, and * is absent
  object: {apiVersion: batch.tutorial.kubebuilder.io/v1, kind: CronJob, spec: {schedule: "*/5 3 * * MON"}}
  expect:
    converted: {apiVersion: batch.tutorial.kubebuilder.io/v2, kind: CronJob, spec: {schedule: {minute: "*/5", hour: "3", dayOfWeek: MON}}}
    kept: []
- name: a schedule with a name is kept
  object: {apiVersion: batch.tutorial.kubebuilder.io/v1, kind: CronJob, spec: {schedule: "@hourly"}}
  expect:
    converted: {apiVersion: batch.tutorial.kubebuilder.io/v2, kind: CronJob, spec: {}}
    kept: [spec.schedule]
