package main

func Example() {
	main()
	// Output:
	// The install is over
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.20.0}
	// The metrics lose every pod
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.20.0}
	// Two hours into an upgrade, the control plane waits its turn
	//   {Available:true Progressing:true Degraded:false NotUpgradeable:false Version:4.20.0}
	//   Progressing: Updating to 4.21.0: control-plane: waits for the node agents; daemonset/node-agent: 60 of 120 pods updated, 120 available
	// It loses its pods meanwhile
	//   {Available:false Progressing:true Degraded:true NotUpgradeable:false Version:4.20.0}
	//   Progressing: Error updating to 4.21.0: control-plane: waits for the node agents; daemonset/node-agent: 60 of 120 pods updated, 120 available
	//   Degraded: deployment/control-plane: no pod is available
	// Two hours later the last node is done
	//   {Available:true Progressing:true Degraded:false NotUpgradeable:false Version:4.20.0}
	//   Progressing: Updating to 4.21.0: deployment/control-plane: its template does not have the wanted image registry.example.com/network:4.21 yet, but registry.example.com/network:4.20
	// So is the control plane
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.21.0}
	// The admin asks for another MTU
	//   {Available:true Progressing:true Degraded:false NotUpgradeable:false Version:4.21.0}
	//   Progressing: Applying a change at 4.21.0: mtu: changing the MTU reboots every node, so it waits for you. Check that the machines' own network carries the new size, then run: oc patch network.operator.openshift.io cluster --type=merge --patch '{"spec":{"migration":{"mtu":{"network":{"to":8900}}}}}'
	// The metrics cannot be applied, which does count
	//   {Available:true Progressing:false Degraded:true NotUpgradeable:false Version:4.21.0}
	//   Degraded: metrics: its apply failed: a webhook refuses the DaemonSet
}
