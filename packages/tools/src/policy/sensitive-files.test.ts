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
  [true, each(".hu\u017Fky/pre-push")],
  [false, each("package.json Makefile model.pth bin/cli.js src/activate.ts promise.toml .github/CODEOWNERS")],
  [
    false,
    each("node_modules/a/index.js .claude/worktrees/a/src/a.ts AGENTS.md workflows/x.yml build.gradle"),
  ],
])("runsByItself is %s for %j", (expected, names) => {
  expect(names.filter((name) => runsByItself(`/w/${name}`) !== expected)).toEqual([]);
});
