package controlplane

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Install is a Deployment of Ferry and the Service of the same name.
// It stands in for the kubelet, and runs pods as processes.
type Install struct {
	Namespace, Name string

	plane  *ControlPlane
	client *kubernetes.Clientset
	proxy  *proxy
}

// FindInstall starts to listen on the Service's ClusterIP, which is on loopback.
func (c *ControlPlane) FindInstall(ctx context.Context, namespace, name string) (i *Install, err error) {
	i = &Install{Namespace: namespace, Name: name, plane: c, client: kubernetes.NewForConfigOrDie(c.Config)}
	service, err := i.client.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if !net.ParseIP(service.Spec.ClusterIP).IsLoopback() {
		return nil, fmt.Errorf("the ClusterIP %s is not on loopback", service.Spec.ClusterIP)
	}
	i.proxy, err = newProxy(fmt.Sprintf("%s:%d", service.Spec.ClusterIP, service.Spec.Ports[0].Port))
	return i, err
}

// Address is that of the Service.
func (i *Install) Address() string { return i.proxy.listener.Addr().String() }

// Close leaves the pods running.
func (i *Install) Close() error { return i.proxy.listener.Close() }

// NewPod returns a replica, yet to be started, with the Deployment's arguments and then more.
// Its volumes follow the cluster until ctx ends.
func (i *Install) NewPod(ctx context.Context, more ...string) (*Ferry, error) {
	deployment, err := i.client.AppsV1().Deployments(i.Namespace).Get(ctx, i.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	pod, err := i.NewContainer(ctx, deployment.Spec.Template.Spec)
	if err != nil {
		return nil, err
	}
	pod.Args, pod.service = slices.Concat(pod.Args, pod.listenArgs(), more), i.proxy
	i.proxy.add(pod)
	return pod, nil
}

// NewContainer returns the one of a pod. In place of --in-cluster, it gets its service account's token in a kubeconfig.
func (i *Install) NewContainer(ctx context.Context, spec corev1.PodSpec) (*Ferry, error) {
	f, err := i.plane.newFerry()
	if err != nil {
		return nil, err
	}
	token, tokenErr := i.client.CoreV1().ServiceAccounts(i.Namespace).CreateToken(ctx, spec.ServiceAccountName,
		&authenticationv1.TokenRequest{
			Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))},
		}, metav1.CreateOptions{})
	config, configErr := clientcmd.LoadFromFile(i.plane.Kubeconfig)
	if err := errors.Join(tokenErr, configErr); err != nil {
		return nil, err
	}
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	}
	kubeconfig := filepath.Join(f.dir, "kubeconfig")
	err = clientcmd.WriteToFile(*config, kubeconfig)
	container, replacements := spec.Containers[0], []string{"--in-cluster", "--kubeconfig=" + kubeconfig}
	for _, mount := range container.VolumeMounts {
		volume := spec.Volumes[slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool {
			return v.Name == mount.Name
		})]
		dir := filepath.Join(f.dir, mount.Name)
		replacements, err = append(replacements, mount.MountPath, dir), errors.Join(err, i.mount(ctx, volume, dir))
	}
	for _, arg := range container.Args {
		f.Args = append(f.Args, strings.NewReplacer(replacements...).Replace(arg))
	}
	return f, err
}

func (i *Install) mount(ctx context.Context, volume corev1.Volume, dir string) error {
	var last map[string]string
	update := func() error {
		files, err := i.read(ctx, volume)
		if err != nil || maps.Equal(files, last) {
			return err
		}
		last = files
		return project(files, dir)
	}
	err := update()
	// If an update fails, the last files stay.
	go wait.UntilWithContext(ctx, func(context.Context) { _ = update() }, 200*time.Millisecond)
	return err
}

func (i *Install) read(ctx context.Context, volume corev1.Volume) (map[string]string, error) {
	if volume.ConfigMap != nil {
		found, err := i.client.CoreV1().ConfigMaps(i.Namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
		return found.Data, err
	}
	found, err := i.client.CoreV1().Secrets(i.Namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
	files := map[string]string{}
	for name, content := range found.Data {
		files[name] = string(content)
	}
	return files, err
}

// project lays files out as the kubelet does: each is a link through ..data, which is swapped at once.
func project(files map[string]string, dir string) error {
	revision := fmt.Sprint("..", time.Now().UnixNano())
	err := os.MkdirAll(filepath.Join(dir, revision), 0o700)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, revision, name), []byte(content), 0o440))
		_ = os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)) // it may be there already
	}
	return errors.Join(err, os.Symlink(revision, filepath.Join(dir, "..next")),
		os.Rename(filepath.Join(dir, "..next"), filepath.Join(dir, "..data")))
}
