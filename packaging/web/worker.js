// The program's second instance. The page sends it the module that it has compiled.

import { initSync } from "./lookonce.js";

onmessage = ({ data }) => initSync({ module: data });
