package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/internal/server"
	"github.com/crdferry/ferry/internal/service"
)

type serveFlags struct {
	files                       []string
	listen, opsListen, certDir  string
	leaseNamespace              string
	kubeconfig                  string
	inCluster, register         bool
	advertiseURL, service, name string
	maxAdmission, maxConversion resource.QuantityValue
}

func serveCommand() *cobra.Command {
	f := &serveFlags{}
	cmd := &cobra.Command{
		Use:   "serve -f PATH...",
		Short: "Serve the conversion and admission webhooks",
		Long: `Serve answers POST /convert, /validate and /mutate over HTTPS, and /healthz,
/readyz and /metrics over HTTP on the ops address.

It touches no cluster without --kubeconfig or --in-cluster. With one of them and
an address, it registers itself for the resources that its documents name.`,
		Example: `  webhook serve -f config/
  webhook serve -f config/ --kubeconfig ~/.kube/config --advertise-url https://127.0.0.1:9443`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.maxAdmission.Quantity = *resource.NewQuantity(server.DefaultMaxAdmissionBytes, resource.BinarySI)
	f.maxConversion.Quantity = *resource.NewQuantity(server.DefaultMaxConversionBytes, resource.BinarySI)
	addFilesFlag(cmd, &f.files)
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:9443", "the HTTPS address of the webhooks")
	flags.StringVar(&f.opsListen, "ops-listen", "127.0.0.1:9080", "the HTTP address of /healthz, /readyz and /metrics")
	flags.StringVar(&f.certDir, "cert-dir", "", "the folder of tls.crt, tls.key and ca.crt, which are made if it is empty (default: ferry/certs in the user's cache)")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig file of the cluster")
	flags.BoolVar(&f.inCluster, "in-cluster", false, "use the cluster that this runs in")
	flags.StringVar(&f.advertiseURL, "advertise-url", "", "the https URL at which the API server reaches this server")
	flags.StringVar(&f.service, "service", "", "NAMESPACE/NAME of the Service on whose port 443 the API server reaches this server")
	flags.BoolVar(&f.register, "register", true, "with a cluster and an address, point the CRDs and webhook configurations at this server")
	flags.StringVar(&f.name, "name", "ferry", "the name of the webhook configurations; each Ferry in a cluster needs its own")
	flags.StringVar(&f.leaseNamespace, "lease-namespace", "kube-system", "where strict protection keeps its Leases; the same for all replicas")
	flags.Var(&f.maxAdmission, "max-admission-bytes", "the limit on the body of an admission request")
	flags.Var(&f.maxConversion, "max-conversion-bytes", "the limit on the body of a conversion request")
	cmd.MarkFlagsMutuallyExclusive("kubeconfig", "in-cluster")
	cmd.MarkFlagsMutuallyExclusive("advertise-url", "service")
	return cmd
}

func (f *serveFlags) run(cmd *cobra.Command) (err error) {
	log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	ctrllog.SetLogger(logr.FromSlogHandler(log.Handler()))
	klog.SetSlogLogger(log)
	options := service.Options{
		Listen: f.listen, OpsListen: f.opsListen, CertDir: f.certDir, Name: f.name, LeaseNamespace: f.leaseNamespace, Log: log,
		MaxAdmissionBytes: f.maxAdmission.Value(), MaxConversionBytes: f.maxConversion.Value(),
	}
	if options.MaxAdmissionBytes <= 0 || options.MaxConversionBytes <= 0 {
		return errors.New("--max-admission-bytes and --max-conversion-bytes must be above 0, such as 16Mi")
	}
	if options.CertDir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("%w; give --cert-dir", err)
		}
		options.CertDir = filepath.Join(cache, "ferry", "certs")
	}
	if options.Documents, err = loadDocuments(cmd, f.files, nil); err != nil {
		return err
	}
	if options.Documents.Count() == 0 && len(options.Documents.Compile().Errors) == 0 {
		return errNoDocuments(f.files)
	}
	if options.Cluster, err = f.cluster(); err != nil {
		return err
	}
	if options.Registration, options.Hosts, err = f.address(); err != nil {
		return err
	}
	if options.Cluster == nil || !f.register {
		options.Registration = nil
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return service.Run(ctx, options)
}

// cluster returns nil without a flag that names one: neither $KUBECONFIG nor ~/.kube/config counts.
func (f *serveFlags) cluster() (config *rest.Config, err error) {
	if f.inCluster {
		return rest.InClusterConfig()
	}
	if f.kubeconfig == "" {
		return nil, nil
	}
	if config, err = clientcmd.BuildConfigFromFlags("", f.kubeconfig); err != nil {
		return nil, fmt.Errorf("--kubeconfig: %w", err)
	}
	return config, nil
}

// address returns how the API server reaches Ferry, if a flag says, and the names that the certificate then needs.
func (f *serveFlags) address() (r *cluster.Registration, hosts []string, err error) {
	r = &cluster.Registration{URL: f.advertiseURL}
	switch {
	case f.advertiseURL != "":
		u, err := url.Parse(f.advertiseURL)
		if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(f.advertiseURL, "?#") {
			return nil, nil, fmt.Errorf("--advertise-url %q must be like https://HOST:PORT, with no user or query", f.advertiseURL)
		}
		return r, []string{u.Hostname()}, nil
	case f.service != "":
		if r.Service.Namespace, r.Service.Name, _ = strings.Cut(f.service, "/"); r.Service.Namespace == "" || r.Service.Name == "" {
			return nil, nil, fmt.Errorf("--service %q must be NAMESPACE/NAME", f.service)
		}
		return r, []string{r.Service.Name + "." + r.Service.Namespace + ".svc"}, nil
	}
	return nil, nil, nil
}
