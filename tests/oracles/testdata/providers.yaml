# Made-up providers of Cluster API. A label names a contract, and its value the versions of the kind that meet it.
---
# One contract, and one version.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: harborclusters.infrastructure.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/v1beta2: v1beta2}
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: HarborCluster, plural: harborclusters}
  scope: Namespaced
  versions:
  - {name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
# The newer contract wins, even with an older version. The group's other kinds have other versions.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: harbormachines.infrastructure.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/v1beta1: v1beta1, cluster.x-k8s.io/v1beta2: v1alpha4}
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: HarborMachine, plural: harbormachines}
  scope: Namespaced
  versions:
  - {name: v1alpha4, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  - {name: v1beta1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
---
# Only the older contract.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: harbormachinetemplates.infrastructure.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/v1beta1: v1alpha3_v1beta1}
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: HarborMachineTemplate, plural: harbormachinetemplates}
  scope: Namespaced
  versions:
  - {name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  - {name: v1alpha3, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
---
# The highest version as Kubernetes ranks them, v1, is neither the last listed nor the last in the alphabet.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dockconfigs.bootstrap.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/v1beta2: v1beta2_v1_v2alpha1}
spec:
  group: bootstrap.cluster.x-k8s.io
  names: {kind: DockConfig, plural: dockconfigs}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  - {name: v1beta2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
  - {name: v2alpha1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
---
# Versions are compared by their numbers.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dockconfigtemplates.bootstrap.cluster.x-k8s.io
  labels: {cluster.x-k8s.io/v1beta2: v1beta10_v1beta9}
spec:
  group: bootstrap.cluster.x-k8s.io
  names: {kind: DockConfigTemplate, plural: dockconfigtemplates}
  scope: Namespaced
  versions:
  - {name: v1beta10, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  - {name: v1beta9, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
---
# An empty label counts as none.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: piercontrolplanes.controlplane.example.com
  labels: {cluster.x-k8s.io/v1beta1: v1alpha1, cluster.x-k8s.io/v1beta2: ""}
spec:
  group: controlplane.example.com
  names: {kind: PierControlPlane, plural: piercontrolplanes}
  scope: Namespaced
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
# From here on, stand-ins for the kinds that the examples in Cluster API's docs refer to.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dockerclusters.infrastructure.cluster.x-k8s.io, labels: {cluster.x-k8s.io/v1beta2: v1beta2}}
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: DockerCluster, plural: dockerclusters}
  scope: Namespaced
  versions: [{name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: mailgunclusters.infrastructure.cluster.x-k8s.io, labels: {cluster.x-k8s.io/v1beta2: v1beta2}}
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: MailgunCluster, plural: mailgunclusters}
  scope: Namespaced
  versions: [{name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: vsphereclusters.infrastructure.cluster.x-k8s.io, labels: {cluster.x-k8s.io/v1beta2: v1beta2}}
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: VSphereCluster, plural: vsphereclusters}
  scope: Namespaced
  versions: [{name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: vspheremachinetemplates.infrastructure.cluster.x-k8s.io, labels: {cluster.x-k8s.io/v1beta2: v1beta2}}
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: VSphereMachineTemplate, plural: vspheremachinetemplates}
  scope: Namespaced
  versions: [{name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kubeadmcontrolplanes.controlplane.cluster.x-k8s.io, labels: {cluster.x-k8s.io/v1beta2: v1beta2}}
spec:
  group: controlplane.cluster.x-k8s.io
  names: {kind: KubeadmControlPlane, plural: kubeadmcontrolplanes}
  scope: Namespaced
  versions: [{name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: microk8scontrolplanes.controlplane.cluster.x-k8s.io, labels: {cluster.x-k8s.io/v1beta2: v1beta2}}
spec:
  group: controlplane.cluster.x-k8s.io
  names: {kind: MicroK8sControlPlane, plural: microk8scontrolplanes}
  scope: Namespaced
  versions: [{name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kubeadmconfigtemplates.bootstrap.cluster.x-k8s.io, labels: {cluster.x-k8s.io/v1beta2: v1beta2}}
spec:
  group: bootstrap.cluster.x-k8s.io
  names: {kind: KubeadmConfigTemplate, plural: kubeadmconfigtemplates}
  scope: Namespaced
  versions: [{name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
