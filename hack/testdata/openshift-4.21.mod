// What an operator for OpenShift 4.21 requires. Every other version is the least that these allow.
module example.com/operator

go 1.24.0

require (
	github.com/openshift/api v0.0.0-20251015095338-264e80a2b6e7
	k8s.io/api v0.34.1
	k8s.io/apimachinery v0.34.1
	k8s.io/client-go v0.34.1
	pgregory.net/rapid v1.2.0
)
