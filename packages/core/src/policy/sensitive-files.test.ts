import { expect, test } from "vitest";
import { isSecret, runsByItself } from "./sensitive-files.ts";

const each = (names: string) => names.split(" ");

test.each([
  [true, each(".env a/.env.local .ENV prod.env id_ed25519 tls/server.key a.pem .npmrc .aws/credentials")],
  [true, each(".ssh .ssh/config .kube/config .config/gh/hosts.yml terraform.tfstate a\nb.pem")],
  [false, each(".env.example id_rsa.pub env.ts .environment .env/bin/python a.keys monkey aws/config")],
  [true, each(".env~ .env-prod .env_local .env2 #.env# .#.env .env.swp ..env.swo .env.~1~ prod.env.bak")],
  [true, each("server.key.bak .server.key.swp a.pem.2024-01-31 a.pem.old.gz a.key.20240131T1200Z a.p12.b64")],
  [
    true,
    ["credentials (1).json", "secrets copy 2.yml", "Copy of secrets.yaml", "tls.key - Copy", ".ssh copy/a"],
  ],
  [true, each("secrets.prod.yaml credentials-old.json .kube/config.bak .docker/config.json.orig .aws.bak/x")],
  [
    true,
    each(".secrets .secrets/a service-account.json serviceAccountKey.json kubeconfig kubeconfig-eu.yaml"),
  ],
  [true, each(".my.cnf .my.cnf~ .bash_history .psql_history .bash_history.1 deploy_rsa secrets/db_password")],
  [true, each("key4.db.bak wp-config.php.save terraform.tfstate.1700000000.backup .\uFF45nv .e\u200Cnv")],
  [
    false,
    each("secrets.ts history.py secrets.test.ts credentials.go kubeconfig.go kubeconfig_test.go history"),
  ],
  [
    false,
    each("service-account.ts serviceaccount.yaml secrets.example.json .env-sample .env.example~x/a key.ts"),
  ],
  [
    false,
    each("secrets/index.ts secrets/package.json secrets.md chart/templates/secret.yaml .aws-sam/a.json"),
  ],
  [true, each("token.txt .github_token api_keys.json secret_key.txt .api_key aws_credentials creds.txt")],
  [true, each("db-secrets.yaml my_secrets.json client-secret.json secrets.test.yaml credentials_gmail.json")],
  [true, each("env.production prod.secret.exs secrets.sh server.key.insecure gcp-sa.json firebase-key.json")],
  [true, each("kube_config kube-config.yaml prod_kubeconfig k3s.yaml kubernetes/admin.conf .talos/config")],
  [true, each(".cloudflared/a.json .dbt/profiles.yml wg0.conf cookies.txt .zsh_sessions/a.history")],
  [false, each(".env.d.ts .env.tpl .env.schema .env.example.local example.env id_rsa.go id_rsa_test.py")],
  [false, each("locales/en/passwords.json templates/secrets.yaml certifi/cacert.pem man7/credentials.7.gz")],
  [false, each("external-secrets.yaml templates/db-secret.yaml api_key.py design-tokens.json auth/token")],
  [false, each(".github/workflows/secrets-scan.yml locales/ar-SA.json api_key/index.ts secret_key.rs")],
  [false, each("order_history.csv tokens.json env.d.ts password.html a.key.ts backup.sh old.txt 2024.json")],
])("isSecret is %s for %j", (expected, names) => {
  expect(names.filter((name) => isSecret(`/w/${name}`) !== expected)).toEqual([]);
});

test.each([
  [true, each(".git .git/config .git/hooks .git/hooks/pre-commit .GIT/Hooks/x lib/.git/config")],
  [true, each(".git/modules/a/b/hooks/x .git/worktrees/a/config.worktree .git/commondir")],
  [true, each(".git/modules/a\nb/config .git/hooks/pre-commit.d/a\nb")],
  [true, each(".vscode/tasks.json .mcp.json .bashrc .zshrc .envrc .husky/pre-push .ssh/authorized_keys")],
  [false, each(".gitignore .git/HEAD .git/refs/heads/config src/hooks/a.ts config tasks.json a.bashrc")],
  [true, each(".npmrc .pnpmfile.mjs .yarnrc.yml lefthook.yaml .config/lefthook-local.toml mise.local.toml")],
  [
    true,
    each(
      ".github/workflows/x.yml .gitlab-ci.yml Jenkinsfile .claude/commands/x.md .agents/skills/a/SKILL.md",
    ),
  ],
  [true, each(".venv/bin/activate e/Scripts/Activate.ps1 node_modules/.bin/tsc lib/site-packages/a.pth")],
  [
    true,
    each("sitecustomize.py .cargo/config.toml gradlew .mvn/wrapper/a.jar .git/rebase-merge/git-rebase-todo"),
  ],
  [true, each("pnpm-workspace.yaml uv.toml .cursor/worktrees.json .openhands/setup.sh .pi/extensions/a.ts")],
  [
    true,
    each(".zshrc.local .vim/after/plugin/a.vim .psqlrc Jenkinsfile.prod .gitlab-ci/a.yml .cargo/bin/cargo"),
  ],
  [true, each(".hu\u017Fky/pre-push")],
  [false, each("package.json Makefile model.pth bin/cli.js src/activate.ts promise.toml .github/CODEOWNERS")],
  [
    false,
    each("node_modules/a/index.js .claude/worktrees/a/src/a.ts AGENTS.md workflows/x.yml build.gradle"),
  ],
])("runsByItself is %s for %j", (expected, names) => {
  expect(names.filter((name) => runsByItself(`/w/${name}`) !== expected)).toEqual([]);
});
