// An operator on the test module's library-go. Every other version is the least that this allows.
module example.com/operator

go 1.25.0

require github.com/openshift/library-go v0.0.0-20260213153706-03f1709971c5
