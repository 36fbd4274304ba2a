# All that the operator asks of the server. Its tests run with this role and no other.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: webapp-operator
rules:
# The status: get after a conflict, and update.
- {apiGroups: [example.com], resources: [webapps], verbs: [get, list, watch, update]}
- {apiGroups: [example.com], resources: [webapps/status], verbs: [update]}
# OpenShift asks for this of whoever sets an owner reference that blocks the owner's deletion.
- {apiGroups: [example.com], resources: [webapps/finalizers], verbs: [update]}
- {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [list, watch, create, update]}
- {apiGroups: [batch], resources: [jobs], verbs: [list, watch, create]}
- {apiGroups: [""], resources: [pods, secrets], verbs: [list, watch]}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
