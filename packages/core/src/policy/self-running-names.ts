import { named, words } from "./name-list.ts";

// From each program's own documentation. Files that are the project's code, such as package.json, a Makefile or
// vite.config.ts, are left out: whoever runs the project knows that they run those.

/** Opening a folder, entering it, committing or logging in is enough to run these. */
const AT_ONCE = [
  ...words(`
  .husky .huskyrc* husky.config.{js,cjs} .git{,-,_}hooks .pre-commit-config.{yaml,yml} {,.}prek.toml hk{,.local}.pkl
  {,.}lefthook{,-local}.{yml,yaml,toml,json,jsonc} .lefthook{,-local} {,.}simple-git-hooks.{js,cjs,mjs,json}
  .overcommit.yml captainhook.json .cargo-husky .vite-hooks .gitconfig .config/git .hg/hgrc .hgrc .sl/config .jj/repo/config.toml

  .vscode/{tasks,settings,launch,mcp}.json *.code-workspace .zed/{tasks,settings,debug}.json
  .idea/{workspace.xml,runConfigurations,*Tasks.xml,tools} .devcontainer .devcontainer.json
  .{exrc,vimrc,gvimrc,lvimrc,nvimrc,nvim.lua,lazy.lua} _vimrc .vim/{vimrc,plugin,autoload,after,pack,coc-settings.json} .config/nvim
  .dir-locals{,-2}.el .emacs{,.el} .emacs.d/{,early-}init.el .config/{emacs,Code/User} .helix/{config,languages}.toml

  .mcp.json .claude.json .claude/{settings*.json,hooks} .cursor/{mcp,hooks,cli,environment,worktrees}.json .cursor/hooks
  .codex/{config.toml,hooks.json,hooks,rules} .{gemini,qwen}/settings.json opencode.{json,jsonc} .opencode
  .{windsurf,devin}/hooks.json .github/hooks .kiro/{hooks,settings} .clinerules/hooks .{roo,kilocode,amazonq,trae}/mcp.json
  .continue/mcpServers .aider.conf.yml {,.}crush.json .{factory,amp,augment,pi}/{settings,mcp}.json .pi/extensions
  .{gemini,factory}/hooks .junie/mcp .copilot/mcp-config.json windsurf/mcp_config.json claude_desktop_config.json
  cline_mcp_settings.json

  .envrc .envrc.{local,private} .config/direnv .direnvrc .autoenv{,_leave}.zsh .rvmrc
  {,.}mise{,.*}.toml {,.}mise/{config*.toml,conf.d} .rtx.toml
  .bashrc{,.d,.local} .zshrc.{d,local} .{,zsh_}aliases .bash_{profile,login,logout,aliases,functions,completion}
  .profile .z{shrc,shenv,profile,login,logout}
  .{cshrc,tcshrc,kshrc,mkshrc,xonshrc,login,logout} .config/{fish,nushell,tmux} .oh-my-zsh/custom .tmux.conf
  .screenrc .wezterm.lua .config/starship.toml .cargo/env .nvm/nvm.sh .forward .procmailrc
  .{xprofile,xinitrc,xsession,xsessionrc,pam_environment} .ssh .aws/config .kube/config .gnupg/*.conf
  .config/{autostart,systemd,environment.d} .local/share/systemd Library/Launch{Agents,Daemons} *profile.ps1

  tool-host/{versions,current} {share,*Support}/tool-host/tool-host tool-host-machines
  .tool-host/machines/*/config.json .tool-host/machines/*/host/*.json`),
  "Start Menu/Programs/Startup",
];

/** A tool runs these unasked whenever it is used. Projects commit them, so a checkout writes them. */
const WITH_TOOL = words(`
  .npmrc {,.}pnpmfile.{js,cjs,mjs} .yarnrc .yarnrc.yml .yarn/{releases,plugins} {,.}bunfig.toml
  pip.{conf,ini} uv.toml .condarc .pdm-plugins {site,user}customize{,.py,.pyc} .pythonrc{,.py} .pdbrc .ipython/*/startup
  .cargo/config{,.toml} .gemrc .{irbrc,pryrc} .Rprofile .iex.exs .ghci nuget.config
  gradlew{,.bat} gradle/wrapper init.gradle{,.kts} .gradle/init.d mvnw{,.cmd} .mvn .bazelrc .bazeliskrc tools/bazel
  .{gdbinit,lldbinit} .ripgreprc {,.}latexmkrc .ycm_extra_conf.py .lintstagedrc* lint-staged.config.*
  .{psqlrc,sqliterc,mongoshrc.js,ocamlinit,sbtopts,jvmopts} .jupyter/*_config.py .julia/config .lein/profiles.clj
  .corepack.env .docker/{cli-plugins,config.json} .m2/settings.xml .terraformrc .obsidian/plugins .replit .idx/dev.nix

  .github/{workflows,actions} .{gitea,forgejo}/workflows .gitlab-ci{,.yml,.yaml} .gitlab/ci .circleci .buildkite
  .{travis,drone,cirrus,woodpecker,gitpod,readthedocs}.{yml,yaml} .woodpecker .semaphore .teamcity .tekton
  {,.}{appveyor,azure-pipelines}.{yml,yaml} .azure-pipelines bitbucket-pipelines.yml Jenkinsfile{,.*}
  {cloudbuild,buildspec,bitrise,codemagic}.{yml,yaml} .{drone,cirrus}.star .drone.jsonnet

  .claude/{commands,agents,skills,plugins} .claude-plugin .agents/skills .{cursor,gemini,qwen}/commands
  .{codex,cursor,gemini,github}/{skills,agents} .codex/prompts .gemini/extensions .windsurf/workflows
  .codex/environments .github/prompts .openhands/{*.sh,hooks.json}`);

/** Installing packages writes these, and so does a rebase its list of steps. */
const GENERATED = words(`
  node_modules/{.bin,.hooks,.pnpm-config} .pnp.{js,cjs,loader.mjs} vendor/bin .bundle/config .direnv .local/bin
  {.venv,venv,.env,.virtualenv}/{bin,Scripts} {bin,Scripts}/{activate,activate_this}{,.*} pyvenv.cfg
  {site,dist}-packages/{*.pth,*.egg-link} etc/conda/{,de}activate.d git-rebase-todo sequencer/todo
  pnpm-workspace.yaml .yarn/sdks node_modules/tool-host .cargo/bin renv/activate.R`);

/** Hooks and settings, a submodule's and a worktree's too, and the files that tell git where to find those. */
const GIT_CONTROL =
  /(^|\/)\.git(\/((modules|worktrees)\/.+\/)?(hooks(\/.*)?|config(\.worktree)?|commondir))?$/s;

const UNDER_TOOL_NAME = named(WITH_TOOL);
const KINDS = [
  ["at-once", named(AT_ONCE)],
  ["at-once", GIT_CONTROL],
  ["with-tool", UNDER_TOOL_NAME],
  ["generated", named(GENERATED)],
] as const;

export type SelfRunning = (typeof KINDS)[number][0];

/** For a comparable path: how what is written there comes to run, if it does. */
export function selfRunningKind(path: string): SelfRunning | undefined {
  return KINDS.find(([, names]) => names.test(path))?.[0];
}

/** For a comparable path from a project's top: whether a tool that is used there takes it up. */
export const servesProject = (path: string) => UNDER_TOOL_NAME.exec(`/${path}`)?.index === 0;

const THEIR_FOLDERS = named(
  [...AT_ONCE, ...WITH_TOOL].flatMap((name) => /^\.[^/]+(?=\/)/.exec(name) ?? []),
  "$",
);

/** For a comparable path: whether a link there would give any file the place of one that runs by itself, as `.vscode` would. */
export function leadsToSelfRunning(link: string): boolean {
  return THEIR_FOLDERS.test(link) || /\/\.git\/(modules|worktrees)(\/|$)/.test(link);
}
