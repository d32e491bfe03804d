import { watchFiles } from "./frame.js";

watchFiles(() => {});
