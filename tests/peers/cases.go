package peers

import (
	"encoding/json"
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"
)

// Case is one row of the benchmark: several objects, of which a review holds one.
type Case struct {
	Name    string
	To      string
	Objects [][]byte
	// Keeps says that Ferry keeps or restores values, which the peer drops.
	Keeps bool
}

const queueTemplate = `
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata:
  name: team-%[1]d
  uid: 3c6e9c52-7d0b-4f1e-9a55-0b8f4e2d71a%[1]d
  resourceVersion: "48211%[1]d"
  generation: %[1]d
  creationTimestamp: "2026-03-0%[1]dT09:14:27Z"
  finalizers: [kueue.x-k8s.io/resource-in-use]
  managedFields:
  - manager: kubectl
    operation: Apply
    apiVersion: kueue.x-k8s.io/v1beta1
    time: "2026-03-0%[1]dT09:14:27Z"
    fieldsType: FieldsV1
    fieldsV1: {"f:spec": {"f:cohort": {}, "f:flavorFungibility": {"f:whenCanBorrow": {}}, "f:namespaceSelector": {}, "f:resourceGroups": {}}}
  - manager: kueue
    operation: Update
    subresource: status
    apiVersion: kueue.x-k8s.io/v1beta2
    time: "2026-03-0%[1]dT09:14:28Z"
    fieldsType: FieldsV1
    fieldsV1: {"f:status": {".": {}, "f:admittedWorkloads": {}, "f:conditions": {}, "f:flavorsUsage": {}, "f:pendingWorkloads": {}}}
spec:
  cohort: division-%[1]d
  %[2]s
  namespaceSelector: {matchLabels: {team: team-%[1]d}}
  preemption: {borrowWithinCohort: {policy: Never}, reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}
  queueingStrategy: BestEffortFIFO
  stopPolicy: None
  resourceGroups:
  - coveredResources: [cpu, memory]
    flavors:
    - name: on-demand
      resources: [{name: cpu, nominalQuota: "%[1]d0", borrowingLimit: "8"}, {name: memory, nominalQuota: %[1]d60Gi}]
    - name: spot
      resources: [{name: cpu, nominalQuota: "%[1]d8"}, {name: memory, nominalQuota: %[1]d2Gi}]
status:
  admittedWorkloads: %[1]d
  pendingWorkloads: 1%[1]d
  reservingWorkloads: %[1]d
  conditions:
  - {type: Active, status: "True", reason: Ready, message: Can admit new workloads, observedGeneration: %[1]d, lastTransitionTime: "2026-03-0%[1]dT09:14:28Z"}
  flavorsUsage:
  - name: on-demand
    resources: [{name: cpu, total: "%[1]d", borrowed: "0"}, {name: memory, total: %[1]d2Gi, borrowed: "0"}]
  %[3]s
`

const (
	plainSpec = `admissionChecksStrategy: {admissionChecks: [{name: provisioning}]}
  flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: TryNextFlavor}`
	// v1beta2 can express none of these four as they are: an alias, two collapsed values, and a field that it dropped.
	lossySpec = `admissionChecks: [provisioning]
  flavorFungibility: {whenCanBorrow: Borrow, whenCanPreempt: Preempt}`
	lossyStatus = `pendingWorkloadsStatus: {lastChangeTime: "2026-03-09T10:00:00Z"}`
)

// Cases returns both directions, with and without kept values. The v1beta2 objects are those that ferry makes.
func Cases(ferry *Caller) (cases []Case, err error) {
	for _, keeps := range []bool{false, true} {
		up, down := Case{Name: "up", To: "kueue.x-k8s.io/v1beta2"}, Case{Name: "down", To: "kueue.x-k8s.io/v1beta1"}
		spec, status := plainSpec, ""
		if keeps {
			up, down = Case{Name: "up, 4 values kept", To: up.To, Keeps: true}, Case{Name: "down, 4 values restored", To: down.To, Keeps: true}
			spec, status = lossySpec, lossyStatus
		}
		for i := 1; i <= 8; i++ {
			old, err := yaml.YAMLToJSON(fmt.Appendf(nil, queueTemplate, i, spec, status))
			if err != nil {
				return nil, err
			}
			converted, err := ferry.Convert(old, up.To)
			if err != nil {
				return nil, err
			}
			if converted, err = asTheAPIServerSends(converted); err != nil {
				return nil, err
			}
			up.Objects, down.Objects = append(up.Objects, old), append(down.Objects, converted)
		}
		cases = append(cases, up, down)
	}
	return cases, nil
}

// asTheAPIServerSends sorts the fields.
func asTheAPIServerSends(object []byte) ([]byte, error) {
	var decoded map[string]any
	if err := json.Unmarshal(object, &decoded); err != nil {
		return nil, err
	}
	return json.Marshal(decoded)
}

// Benchmark times reviews of the case's objects in turn.
func (c Case) Benchmark(caller *Caller) func(*testing.B) {
	return func(b *testing.B) {
		reviews := make([][]byte, len(c.Objects))
		for i, object := range c.Objects {
			reviews[i] = Review(c.To, object)
		}
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			caller.Call(reviews[i%len(reviews)])
		}
	}
}
