# ferry.yaml is what `webhook manifests` prints. The names and the namespace are also in the Deployment's arguments and in
# the roles, so for others run that command with --name and --namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ferry.yaml
