// Installs the other MCP servers, which then run with no network.
import { dbhubCommand } from '../harness.mjs';
import './python_peers.mjs';

dbhubCommand();
