apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: example-operator
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
rules:
# What the reporter needs. A rule for create cannot be limited to a name.
- apiGroups: [config.openshift.io]
  resources: [clusteroperators]
  verbs: [create]
- apiGroups: [config.openshift.io]
  resources: [clusteroperators]
  resourceNames: [example]
  verbs: [get]
- apiGroups: [config.openshift.io]
  resources: [clusteroperators/status]
  resourceNames: [example]
  verbs: [update]
# Events about a ClusterOperator go to the namespace "default", and leader election has its own.
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: example-operator
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: example-operator}
subjects:
- {kind: ServiceAccount, name: example-operator, namespace: openshift-example}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: example-operator
  namespace: openshift-example
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch, create, patch]
- apiGroups: [""]
  resources: [configmaps, pods]
  verbs: [get, list, watch]
- apiGroups: [image.openshift.io]
  resources: [imagestreams]
  verbs: [get, list, watch, create, update]
- apiGroups: [image.openshift.io]
  resources: [imagestreamimports]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: example-operator
  namespace: openshift-example
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: example-operator}
subjects:
- {kind: ServiceAccount, name: example-operator, namespace: openshift-example}
