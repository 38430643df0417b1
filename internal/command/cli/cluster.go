package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the providers that kubectl registers, OIDC among them
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/schemas"
)

// clusterFlags name a cluster.
type clusterFlags struct {
	kubeconfig, context string
	inCluster           bool
	// loaded is there because a kubeconfig from a pipe can be read only once.
	loaded *rest.Config
}

func (f *clusterFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig file of the cluster")
	cmd.Flags().StringVar(&f.context, "context", "", "the kubeconfig's context to use, in place of its current one")
	cmd.Flags().BoolVar(&f.inCluster, "in-cluster", false, "use the cluster that this runs in")
	cmd.MarkFlagsMutuallyExclusive("kubeconfig", "in-cluster")
	cmd.MarkFlagsMutuallyExclusive("context", "in-cluster")
}

func (f *clusterFlags) given() bool { return f.inCluster || f.kubeconfig != "" || f.context != "" }

// config goes by $KUBECONFIG and ~/.kube/config, as kubectl does, where no flag is given. The result is the caller's.
func (f *clusterFlags) config() (*rest.Config, error) {
	if f.inCluster {
		return rest.InClusterConfig()
	}
	if f.loaded == nil {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.ExplicitPath = f.kubeconfig
		overrides := &clientcmd.ConfigOverrides{CurrentContext: f.context}
		config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
		if err != nil {
			return nil, fmt.Errorf("finding the cluster, which --kubeconfig and --context choose: %w", err)
		}
		f.loaded = config
	}
	return rest.CopyConfig(f.loaded), nil
}

// definitions returns those of the named CRDs that the cluster has.
// It gets each by its name, as a list needs more rights, and brings all the cluster's other CRDs.
func (f *clusterFlags) definitions(ctx context.Context, names []string) ([]config.Definition, error) {
	connection, err := f.config()
	if err != nil {
		return nil, err
	}
	connection.QPS = -1 // the default is 5 calls a second; the limit on calls at once bounds the load
	client, err := crdclient.NewForConfig(connection)
	if err != nil {
		return nil, err
	}
	definitions := make([]config.Definition, len(names))
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(8)
	for i, name := range names {
		calls.Go(func() (err error) {
			definitions[i], err = getDefinition(ctx, client.CustomResourceDefinitions(), name)
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(definitions, func(d config.Definition) bool { return d.CRD == nil }), nil
}

// getDefinition returns an empty one for a CRD that the cluster lacks.
func getDefinition(
	ctx context.Context, crds crdclient.CustomResourceDefinitionInterface, name string,
) (config.Definition, error) {
	live, err := crds.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return config.Definition{}, nil
	}
	if err != nil {
		return config.Definition{}, err
	}
	crd, problems := schemas.New(live)
	if crd == nil {
		return config.Definition{}, fmt.Errorf("the cluster's %s: %w", name, problems.Err())
	}
	return config.Definition{Written: live, CRD: crd}, nil
}

// installFlags name one Ferry in a cluster.
type installFlags struct {
	clusterFlags
	advertiseURL, service, name, namespace string
	crds                                   []string
}

func (f *installFlags) add(cmd *cobra.Command) {
	f.clusterFlags.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.advertiseURL, "advertise-url", "", "the https URL at which the API server reaches Ferry")
	flags.StringVar(&f.service, "service", "",
		"NAMESPACE/NAME[:PORT] of the Service through which the API server reaches Ferry, by default on port 443")
	flags.StringVar(&f.name, "name", "ferry",
		"the name of the webhook configurations; each Ferry in a cluster needs its own")
	flags.StringArrayVar(&f.crds, "crd", nil, "see only this CRD, so that RBAC can name it; may be repeated")
	cmd.MarkFlagsMutuallyExclusive("advertise-url", "service")
}

// read returns a nil Address if no flag gives one.
func (f *installFlags) read() (scope cluster.Scope, address *cluster.Address, err error) {
	scope = cluster.Scope{Name: f.name, Home: f.namespace, Only: slices.Compact(slices.Sorted(slices.Values(f.crds)))}
	for _, name := range append([]string{f.name}, f.crds...) {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return scope, nil, fmt.Errorf("--name and --crd take lower-case letters, digits, - and ., and not %q", name)
		}
	}
	address, err = f.address()
	if address != nil {
		scope.Home = cmp.Or(scope.Home, address.Service.Namespace)
	}
	scope.Home = cmp.Or(scope.Home, metav1.NamespaceSystem)
	return scope, address, err
}

func (f *installFlags) address() (*cluster.Address, error) {
	a := &cluster.Address{URL: f.advertiseURL}
	if f.advertiseURL != "" {
		u, err := url.Parse(f.advertiseURL)
		if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil ||
			strings.ContainsAny(f.advertiseURL, "?#") {
			return nil, fmt.Errorf("--advertise-url %q must be like https://HOST:PORT, with no user or query",
				f.advertiseURL)
		}
		return a, nil
	}
	if f.service != "" {
		name, portText, _ := strings.Cut(f.service, ":")
		a.Service.Namespace, a.Service.Name, _ = strings.Cut(name, "/")
		port, err := strconv.ParseUint(cmp.Or(portText, "443"), 10, 16)
		a.Port = int32(port)
		if err != nil || port == 0 || !isLabel(a.Service.Namespace) || !isLabel(a.Service.Name) {
			return nil, fmt.Errorf("--service %q must be NAMESPACE/NAME or NAMESPACE/NAME:PORT", f.service)
		}
		return a, nil
	}
	return nil, nil
}

func isLabel(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }
