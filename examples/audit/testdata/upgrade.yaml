# A made-up cluster part of the way from 4.20.0 to 4.21.0.
apiVersion: v1
kind: List
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata: {name: version}
  status:
    desired: {version: 4.21.0}
    history:
    - {state: Partial, version: 4.21.0, startedTime: "2024-05-01T10:00:00Z"}
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: console}
  status:
    conditions:
    - {type: Available, status: "True", reason: AsExpected, message: Serving, lastTransitionTime: "2024-04-01T08:00:00Z"}
    - {type: Progressing, status: "True", reason: RollingOut, message: Updating to 4.21.0, lastTransitionTime: "2024-05-01T10:20:00Z"}
    - {type: Degraded, status: "False", reason: AsExpected, message: No fault, lastTransitionTime: "2024-04-01T08:00:00Z"}
    versions:
    - {name: operator, version: 4.20.0}
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: dns}
  status:
    conditions:
    - {type: Available, status: "True", reason: AsExpected, message: Serving, lastTransitionTime: "2024-04-01T08:00:00Z"}
    - {type: Progressing, status: "False", reason: AsExpected, message: Settled, lastTransitionTime: "2024-05-01T10:10:00Z"}
    - {type: Degraded, status: "False", reason: AsExpected, message: No fault, lastTransitionTime: "2024-04-01T08:00:00Z"}
    versions:
    - {name: operator, version: 4.21.0}
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: drivers}
  status:
    conditions:
    - {type: Available, status: "True", reason: AsExpected, message: Serving, lastTransitionTime: "2024-04-01T08:00:00Z"}
    - {type: Progressing, status: "False", reason: AsExpected, message: Settled, lastTransitionTime: "2024-04-01T08:00:00Z"}
    - {type: Degraded, status: "True", reason: CrashLoopBackOff, message: The driver keeps crashing, lastTransitionTime: "2024-05-01T10:05:00Z"}
    versions:
    - {name: operator, version: 0.0.1-snapshot}
