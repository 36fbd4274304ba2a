// What an operator for OpenShift 4.20 requires. Every other version is the least that these allow.
module example.com/operator

go 1.24.0

require (
	github.com/openshift/api v0.0.0-20250710004639-926605d3338b
	k8s.io/api v0.33.2
	k8s.io/apimachinery v0.33.2
	k8s.io/client-go v0.33.2
	pgregory.net/rapid v1.2.0
)
