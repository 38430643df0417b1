package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

func example(paths ...string) (text string) {
	for _, path := range paths {
		text += "\n---\n" + read("../../examples/"+path+".yaml")
	}
	return text
}

func kubectlCreate(t *testing.T, namespace, text string) error {
	return command(plane.Kubectl, "create", "-n", namespace, "-f", writeTemp(t, text))
}

func TestExampleExternalController(t *testing.T) {
	r := serve(t, read("../../examples/external-controller/crd.yaml"),
		example("external-controller/conversion", "external-controller/policy"), "v1beta1")
	r.create("v1beta1", "plain", `{strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}`)
	r.expect("v1", "plain", "spec.managedBy", "apps.example.com/built-in")
	check(t, refusal(r.tryPatch("v1", "plain", `spec: {managedBy: other}`), "spec.managedBy", "immutable"))
	r.patch("v1beta1", "plain", `status: {rollout: {phase: Done}}`, "status")

	check(t, kubectlCreate(t, "default", example("external-controller/samples/shop")))
	r.expect("v1beta1", "shop", "spec", `{image: "shop:2", replicas: 3, strategy: {}}`)
	r.patch("v1beta1", "shop", `spec: {image: "shop:3"}`)
	r.patch("v1beta1", "shop", `spec: {replicas: 4}`, "scale")
	r.expect("v1", "shop", "spec",
		`{image: "shop:3", replicas: 4, managedBy: rollouts.example.com/canary, strategy: {type: External}}`)
	for _, version := range []string{"v1beta1", "v1"} {
		check(t, refusal(r.tryPatch(version, "shop", `spec: {strategy: {rollingUpdate: {maxSurge: 1}}}`),
			"means nothing with External"))
		check(t, refusal(r.tryPatch(version, "shop", `spec: {strategy: {type: Recreate}}`), "goes with a managedBy"))
		status := `status: {rollout: {phase: ` + version + `}}`
		check(t, refusal(r.tryPatch(version, "shop", status, "status"), "only the service account rollouts/canary"))
		r.as("system:serviceaccount:rollouts:canary").patch(version, "shop", status, "status")
		r.patch(version, "shop", `status: {replicas: 4}`, "status")
	}
}

func TestExampleServiceLoadBalancer(t *testing.T) {
	namespace := newNamespace(t, "")
	balancers := install(t, read("../../examples/service-load-balancer/crd.yaml")).within(namespace)
	services := builtIn(t, "Service", "services", namespace)
	startFerry(t, example("service-load-balancer/policy"))
	const ofTheClass = `{type: LoadBalancer, loadBalancerClass: net.example.com/provider, ports: [{port: 80}]}`
	eventually(t, func() error { return refusal(services.tryDry("v1", ofTheClass), namespace+"/dry does not exist") })
	check(t, services.tryDry("v1", `{ports: [{port: 80}]}`))
	check(t, services.within("kube-system").tryDry("v1", ofTheClass))

	check(t, kubectlCreate(t, namespace, example("service-load-balancer/samples/web")))
	balancers.expect("v1", "web", "metadata.finalizers", "[net.example.com/release-address]")
	check(t, refusal(balancers.tryDelete("v1", "web"), "still referred to by services ("+namespace+"/web)"))

	const link = `metadata: {annotations: {net.example.com/load-balancers: "east, west"}}`
	provider := services.as("system:serviceaccount:net:provider")
	balancers.create("v1", "east", `{}`)
	check(t, refusal(provider.tryPatch("v1", "web", link), "/west does not exist"))
	balancers.create("v1", "west", `{}`)
	check(t, refusal(services.tryPatch("v1", "web", link), "only the service account net/provider"))
	check(t, refusal(services.tryPatch("v1", "web", link, "status"), "only the service account net/provider"))
	provider.patch("v1", "web", link)
	check(t, refusal(balancers.tryDelete("v1", "west"), "still referred to"))

	check(t, balancers.tryDelete("v1", "web"))
	check(t, services.tryDelete("v1", "web"))
	for _, name := range []string{"web", "east", "west"} {
		check(t, balancers.tryDelete("v1", name))
		balancers.patch("v1", name, `metadata: {finalizers: null}`)
	}
	equal(t, "the balancers left", 0, balancers.count())
}

// The example's own test needs no cluster. This one shows that its documents mean the same in one.
func TestExampleExternalAPI(t *testing.T) {
	projectCRD, bucketCRD, _ := strings.Cut(read("../../examples/external-api/config/crds.yaml"), "---\n")
	projects, buckets := install(t, projectCRD), install(t, bucketCRD)
	startFerry(t, example("external-api/config/policy"))
	eventually(t, func() error { return refusal(buckets.tryDry("v1", `{project: shop}`), "shop does not exist") })
	projects.create("v1", "shop", `{regions: [east, west]}`)
	check(t, refusal(buckets.tryDry("v1", `{project: shop, region: north}`), "isn't in the bucket's region"))
	buckets.create("v1", "logs", `{project: shop}`)
	buckets.expect("v1", "logs", "spec.region", "east")
	check(t, refusal(projects.tryDelete("v1", "shop"), "still referred to"))
}

func TestExampleOAMTraits(t *testing.T) {
	folder := schematest.Corpus(t, "oam")
	const version = "v1alpha2"
	of := map[string]*resource{}
	for _, file := range must(filepath.Glob(filepath.Join(folder, "*.yaml"))) {
		r := install(t, read(file))
		of[r.kind] = r
	}
	startFerry(t, example("oam-traits/policy"))
	const scaler = `{replicaCount: 1, ` +
		`workloadRef: {apiVersion: core.oam.dev/v1alpha2, kind: ContainerizedWorkload, name: web}}`
	eventually(t, func() error {
		return refusal(of["ManualScalerTrait"].tryDry(version, scaler), "default/web does not exist")
	})
	of["ContainerizedWorkload"].create(version, "web", `{containers: [{name: web, image: web}]}`)
	check(t, of["ManualScalerTrait"].tryDry(version, scaler))

	check(t, kubectlCreate(t, "default", example("oam-traits/samples/shop")))
	traits := of["TraitDefinition"]
	traits.create(version, "hpas.autoscaling.example.com",
		`{definitionRef: {name: hpas.autoscaling.example.com}, appliesToWorkloads: ["*.core.oam.dev"]}`)
	traits.create(version, "backup",
		`{definitionRef: {name: backups.example.com}, appliesToWorkloads: [statefulsets.apps]}`)
	const (
		manual = `{trait: {apiVersion: core.oam.dev/v1alpha2, kind: ManualScalerTrait}}`
		auto   = `{trait: {apiVersion: autoscaling.example.com/v1, kind: HPA}}`
		backup = `{trait: {apiVersion: example.com/v1, kind: Backup, metadata: {labels: {trait.oam.dev/type: backup}}}}`
	)
	with := func(component, traits string) error {
		return of["ApplicationConfiguration"].tryDry(version,
			`{components: [{componentName: `+component+`, traits: [`+traits+`]}]}`)
	}
	check(t, with("web", ""))
	check(t, with("web", auto))
	check(t, refusal(with("web", auto+", "+backup), "doesn't apply", "traitdefinitions.core.oam.dev backup"))
	check(t, refusal(with("web", auto+", "+manual), "conflicts", "manualscalertraits.core.oam.dev"))
	check(t,
		refusal(with("web", `{trait: {apiVersion: example.com/v1, kind: Route}}`), "routes.example.com does not exist"))
	check(t, refusal(with("db", manual), "default/db does not exist"))

	check(t, refusal(traits.tryDelete(version, "manualscalertraits.core.oam.dev"),
		"applicationconfigurations.core.oam.dev (default/shop)"))
	check(t, refusal(of["WorkloadDefinition"].tryDelete(version, "containerizedworkloads.core.oam.dev"),
		"components.core.oam.dev (default/web)"))
	check(t, traits.tryDelete(version, "backup"))
	check(t, of["ApplicationConfiguration"].tryDelete(version, "shop"))
	check(t, traits.tryDelete(version, "manualscalertraits.core.oam.dev"))
}
