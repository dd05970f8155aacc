packages:
  - packages/*
  - test
  - toolchain

# The toolchain serves every folder, so it is linked into the root's node_modules.
publicHoistPattern:
  - "@types/node"
  - dependency-cruiser
  - esbuild
  - fast-check
  - fflate
  - oxfmt
  - oxlint
  - oxlint-tsgolint
  - tar
  - typescript
  - typescript-native
  - vitest
  - yaml

catalog:
  "@types/ws": ^8.18.0
  p-limit: ^7.3.3
  undici: ^6.29.2
  uqr: ^0.1.3
  ws: ^8.23.4
  zod: ^4.6.7

# Every native dependency comes prebuilt, so no install script needs to run.
onlyBuiltDependencies: []
confirmModulesPurge: false
