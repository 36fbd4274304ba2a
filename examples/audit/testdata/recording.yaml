# Made-up watches of an upgrade from 4.20.0 to 4.21.0, in which dns is down for two minutes.
kind: ClusterOperator
metadata: {name: dns, resourceVersion: "1"}
status:
  conditions:
  - {type: Available, status: "True", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  - {type: Progressing, status: "False", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  - {type: Degraded, status: "False", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  relatedObjects: [{resource: namespaces}, {group: apps, resource: daemonsets}]
  versions: [{name: operator, version: 4.20.0}]
---
kind: ClusterOperator
metadata: {name: machine-config, resourceVersion: "2"}
status:
  conditions:
  - {type: Available, status: "True", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  - {type: Progressing, status: "False", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  - {type: Degraded, status: "False", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  relatedObjects: [{resource: namespaces}, {group: apps, resource: daemonsets}]
  versions: [{name: operator, version: 4.20.0}]
---
kind: ClusterVersion
metadata: {name: version, resourceVersion: "3"}
status:
  desired: {version: 4.20.0}
  history:
  - {state: Completed, version: 4.20.0, startedTime: "2024-04-01T07:30:00Z", completionTime: "2024-04-01T08:00:00Z"}
---
kind: ClusterVersion
metadata: {name: version, resourceVersion: "4"}
status:
  desired: {version: 4.21.0}
  history:
  - {state: Partial, version: 4.21.0, startedTime: "2024-05-01T10:00:00Z"}
  - {state: Completed, version: 4.20.0, startedTime: "2024-04-01T07:30:00Z", completionTime: "2024-04-01T08:00:00Z"}
---
kind: ClusterOperator
metadata: {name: dns, resourceVersion: "5"}
status:
  conditions:
  - {type: Available, status: "True", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  - {type: Progressing, status: "True", reason: RollingOut, message: Made up, lastTransitionTime: "2024-05-01T10:02:00Z"}
  - {type: Degraded, status: "False", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  relatedObjects: [{resource: namespaces}, {group: apps, resource: daemonsets}]
  versions: [{name: operator, version: 4.20.0}]
---
kind: ClusterOperator
metadata: {name: dns, resourceVersion: "6"}
status:
  conditions:
  - {type: Available, status: "False", reason: NoPods, message: Made up, lastTransitionTime: "2024-05-01T10:06:00Z"}
  - {type: Progressing, status: "True", reason: RollingOut, message: Made up, lastTransitionTime: "2024-05-01T10:02:00Z"}
  - {type: Degraded, status: "False", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  relatedObjects: [{resource: namespaces}, {group: apps, resource: daemonsets}]
  versions: [{name: operator, version: 4.20.0}]
---
kind: ClusterOperator
metadata: {name: dns, resourceVersion: "7"}
status:
  conditions:
  - {type: Available, status: "True", reason: AsExpected, message: Made up, lastTransitionTime: "2024-05-01T10:08:00Z"}
  - {type: Progressing, status: "True", reason: RollingOut, message: Made up, lastTransitionTime: "2024-05-01T10:02:00Z"}
  - {type: Degraded, status: "False", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  relatedObjects: [{resource: namespaces}, {group: apps, resource: daemonsets}]
  versions: [{name: operator, version: 4.20.0}]
---
kind: ClusterOperator
metadata: {name: dns, resourceVersion: "8"}
status:
  conditions:
  - {type: Available, status: "True", reason: AsExpected, message: Made up, lastTransitionTime: "2024-05-01T10:08:00Z"}
  - {type: Progressing, status: "False", reason: AsExpected, message: Made up, lastTransitionTime: "2024-05-01T10:12:00Z"}
  - {type: Degraded, status: "False", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  relatedObjects: [{resource: namespaces}, {group: apps, resource: daemonsets}]
  versions: [{name: operator, version: 4.21.0}]
---
kind: ClusterOperator
metadata: {name: machine-config, resourceVersion: "9"}
status:
  conditions:
  - {type: Available, status: "True", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  - {type: Progressing, status: "True", reason: RollingOut, message: Made up, lastTransitionTime: "2024-05-01T10:13:00Z"}
  - {type: Degraded, status: "False", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  relatedObjects: [{resource: namespaces}, {group: apps, resource: daemonsets}]
  versions: [{name: operator, version: 4.20.0}]
---
kind: ClusterOperator
metadata: {name: machine-config, resourceVersion: "10"}
status:
  conditions:
  - {type: Available, status: "True", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  - {type: Progressing, status: "False", reason: AsExpected, message: Made up, lastTransitionTime: "2024-05-01T10:48:00Z"}
  - {type: Degraded, status: "False", reason: AsExpected, message: Made up, lastTransitionTime: "2024-04-01T08:00:00Z"}
  relatedObjects: [{resource: namespaces}, {group: apps, resource: daemonsets}]
  versions: [{name: operator, version: 4.21.0}]
---
kind: ClusterVersion
metadata: {name: version, resourceVersion: "11"}
status:
  desired: {version: 4.21.0}
  history:
  - {state: Completed, version: 4.21.0, startedTime: "2024-05-01T10:00:00Z", completionTime: "2024-05-01T10:50:00Z"}
  - {state: Completed, version: 4.20.0, startedTime: "2024-04-01T07:30:00Z", completionTime: "2024-04-01T08:00:00Z"}
