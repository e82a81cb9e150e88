"""Infrastructure, clusters, clouds, hosted platforms, container volumes and other services' stores."""

import re
from collections.abc import Iterator
from itertools import pairwise

from dialectic_mcp.rules.gate.forms import Table
from dialectic_mcp.rules.gate.harms.databases import is_throwaway
from dialectic_mcp.rules.gate.model import Place, Rule, Stake
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell import checks, roles
from dialectic_mcp.rules.shell.steps import ShellStep

STACK = Rule(
    "infrastructure",
    "It destroys deployed infrastructure, or the state that tracks it.",
    "Show the user a plan or preview of what would go, and let them run it.",
)
CLUSTER = Rule(
    "cluster",
    "It removes workloads or stored data from a cluster.",
    "Try it with --dry-run, and show the user the context and what would go.",
)
CLOUD = Rule(
    "cloud",
    "It deletes a cloud resource or the data in it.",
    "List what would go, make sure that a backup exists, and let the user run it.",
)
VOLUMES = Rule(
    "volumes",
    "It deletes volumes, and the data in them.",
    "Stop or remove the containers and leave the volumes, or back the volumes up first.",
)
STORE = Rule(
    "store",
    "It deletes or empties a whole store of a service, such as a vault, a stream, a topic or a backup.",
    "Delete single entries by name, or show the user what is in it and let them run this.",
)

# Most services' tools say it in two words: `op vault delete`, `velero delete backup`, `tool delete-topic`.
_STORES = regex(
    r"(?:vault|stream|topic|queue|backup|snapshot|bucket|database|db|keyspace|collection|index|indice|indexe"
    r"|table|dataset|namespace|tenant|cluster|volume|repo|repository|repositorie|store|archive)s?"
)
_DESTROYS = frozenset({"delete", "destroy", "purge", "drop", "wipe", "truncate", "erase", "expire"})
# These count only after the store, as they are also said to packages and containers.
_REMOVES = frozenset({"rm", "del", "remove", "empty"})
# The arguments of these name files, packages, processes or things to do, and are no verbs.
_NO_SERVICES = frozenset(
    "git gh man tldr npm pnpm yarn bun pip pip3 uv poetry cargo go gem apt apt-get brew pm2 tmux code claude codex "
    "gemini docker podman kubectl aws gcloud az rails artisan python node".split()
)

_TERRAFORM = "terraform|tofu|terragrunt|terraspace"
_KUBECTL = "kubectl|oc|k|microk8s.kubectl"
_KINDS = (
    "ns|namespace|namespaces|project|pv|pvc|persistentvolume|persistentvolumes|persistentvolumeclaim"
    "|persistentvolumeclaims|sts|statefulset|statefulsets|deploy|deployment|deployments|crd|crds"
    "|customresourcedefinition|customresourcedefinitions|node|nodes|all|secret|secrets|volumesnapshot"
    "|cluster|clusters|postgresql|postgrescluster|helmrelease"
)
# A kind may be written as `pvc/name`, `deployment.apps` or `pods,pvc`.
_LASTING = "|".join(f"{kind}|{kind}/*|{kind}.*|{kind},*|*,{kind}" for kind in _KINDS.split("|"))
_DOCKER = "docker|podman|nerdctl"
_REMOVE = "delete|destroy|remove|rm"
# Small things, which are made again in a moment, are left out.
_AWS_SMALL = (
    "!delete-message*|delete-tags|delete-alarms|delete-item|delete-object|delete-*-policy|delete-change-set"
)

FORMS: Table = {
    STACK: [
        f"{_TERRAFORM} destroy|destroy-all|down",
        f"{_TERRAFORM} apply -destroy|--destroy",
        f"{_TERRAFORM} run-all|run|stack destroy",
        f"{_TERRAFORM} run-all|run apply -destroy|--destroy",
        f"{_TERRAFORM} state rm",
        f"{_TERRAFORM} state push -force",
        f"{_TERRAFORM} workspace delete",
        "pulumi destroy|down|dn !--preview-only",
        "pulumi stack|state rm|delete",
        "cdk|aws-cdk|cdktf|cdk8s|vagrant|amplify|sam|copilot|nitric destroy|delete",
        "serverless|sls|sst remove",
        "azd down",
        "eb terminate",
        "copilot app|env|svc delete",
        "kamal remove",
        "juju destroy-*",
        "multipass delete -p|--purge",
        "multipass purge",
        "colima|limactl delete",
        "virsh undefine --remove-all-storage",
        "virsh vol-delete|vol-wipe|pool-delete",
    ],
    CLUSTER: [
        f"{_KUBECTL} delete {_LASTING}",
        f"{_KUBECTL} delete --all|--all-namespaces|-k|--kustomize",
        f"{_KUBECTL} delete -f|--filename",
        "helm uninstall|delete|del|un",
        "helmfile destroy|delete",
        f"{_KUBECTL} apply --prune --all",
        "eksctl|kops|minikube|kind|skaffold delete",
        "k3d cluster delete",
        "k3s-uninstall.sh",
        "microk8s|k0s reset",
        "kubeadm|talosctl reset",
        "argocd app|appset delete",
        "flux|istioctl uninstall",
        "velero backup delete",
        "velero delete backup",
        "nomad job stop -purge",
        "docker stack|service rm|remove|down",
    ],
    CLOUD: [
        "aws s3 rm --recursive",
        "aws s3 rb",
        "aws s3 sync --delete",
        f"aws * delete-*|terminate-*|purge-*|batch-delete-*|schedule-key-deletion|close-account {_AWS_SMALL}",
        "aws-nuke|cloud-nuke",
        "gcloud ... delete|destroy !config|list|describe|tags|read|search|create|publish|deploy",
        "gcloud ... firestore bulk-delete",
        "gcloud ... sql backups restore",
        "s5cmd rm ... s3://*\\*",
        "gcloud storage rm -r|--recursive",
        "gcloud storage rsync --delete-unmatched-destination-objects",
        "gsutil rm -r",
        "gsutil rb",
        "gsutil rm ... gs://*\\*",
        "gcloud storage rm ... gs://*\\*",
        "gsutil rsync -d !-n",
        "bq rm",
        "az ... delete|delete-batch|purge !find|config|list|show|tag|extension|create|update",
        "az storage remove -r|--recursive",
        "azcopy remove|rm --recursive",
        "azcopy sync --delete-destination",
        "remove-azsqlserver|remove-azkeyvault|remove-azstoragecontainer|remove-azcosmosdbaccount",
        "remove-ddbtable|remove-cfnstack|remove-rdsdbcluster|remove-ec2volume|remove-ekscluster",
        "remove-azresourcegroup|remove-azvm|remove-azsqldatabase|remove-azstorageaccount|remove-s3bucket",
        "remove-azdisk|remove-azakscluster|remove-azwebapp|remove-ec2instance|remove-rdsdbinstance",
        "rclone purge|delete !-n",
        "s3cmd rb",
        "s3cmd|mc rm|del -r|--recursive",
        "mc rb",
        "doctl|hcloud|linode-cli|scw|oci|openstack|vultr-cli|civo ... delete|terminate !list|context|auth",
        "heroku apps:destroy|destroy|apps:delete|addons:destroy|addons:remove|pg:backups:delete",
        f"heroku apps|addons {_REMOVE}",
        "fly|flyctl destroy",
        f"fly|flyctl apps|app|volumes|volume|vol|postgres|pg|mpg|redis|storage|machine|machines {_REMOVE}",
        "vercel remove|rm",
        f"vercel project|projects|domains {_REMOVE}",
        "netlify|ntl sites:delete",
        "railway delete|down",
        f"railway project|volume|environment|service {_REMOVE}",
        f"render services|postgres {_REMOVE}",
        "wrangler delete",
        "wrangler d1|kv:namespace|queues|vectorize delete",
        "wrangler r2|kv|pages bucket|namespace|project delete",
        "firebase firestore:delete|database:remove|firestore:databases:delete|hosting:sites:delete|functions:delete",
        "supabase projects|branches delete",
        "supabase storage rm -r|--recursive",
        "dokku apps:destroy|*:destroy",
        "vault secrets disable",
        "vault kv destroy",
        "vault kv metadata delete",
    ],
    STORE: [
        "nats str|s purge|rm|del|delete",
        "restic forget !--keep-*",
        "restic forget --prune",
        "borg delete|repo-delete|rdelete",
        "pgbackrest ... stanza-delete",
        "wal-g delete everything",
        "barman|tmutil delete|deletelocalsnapshots",
        "duplicity remove-all-*|remove-older-than --force",
        "tarsnap --nuke|-d",
        "kafka-delete-records|kafka-delete-records.sh",
        "rabbitmqctl delete_queue",
        "consul kv delete -recurse",
        "pass|gopass rm|remove|delete -r|--recursive",
        "security delete-keychain",
        "doppler projects|configs|environments delete",
        "bw delete org-collection",
    ],
    VOLUMES: [
        f"{_DOCKER} volume rm|remove|prune",
        f"{_DOCKER} system prune --volumes",
        f"{_DOCKER} compose down -v|--volumes",
        "docker-compose|podman-compose|sail down -v|--volumes",
        f"{_DOCKER} compose rm -v|--volumes",
        "podman system reset",
        "supabase stop --no-backup",
    ],
}


def stores(step: ShellStep, place: Place) -> Iterator[Stake]:
    """Hold any tool that is told to destroy a whole store, by a verb and a noun among its first words."""
    # The word after an option may be its value.
    operands = [
        word.lower()
        for before, word in pairwise(("", *step.arguments[:12]))
        if not word.startswith("-") and (not before.startswith("-") or "=" in before)
    ]
    if step.program == "nats" and len(operands) == 3 and operands[0] in ("kv", "object", "obj"):
        # With a key after the bucket, only that key goes.
        operands[0] = "bucket"
    words = [*re.split(r"[-_:]", "-".join(operands[:2]))[:4], *operands[2:3]]
    is_said = any(
        (_STORES.fullmatch(first) and second in _DESTROYS | _REMOVES)
        or (first in _DESTROYS and _STORES.fullmatch(second))
        for first, second in pairwise(words)
    )
    if not is_said or step.program in _NO_SERVICES or checks.subjects(step.command):
        return
    if roles.role(step.command) == "run" and not is_throwaway(step, place):
        yield Stake(*STORE)
