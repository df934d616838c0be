(* Stated before anything of the builder's is loaded, so that its words have Coq's own meaning. *)
Definition halves (f : nat -> nat) : Prop := forall n, n = 2 * f n \/ n = 1 + 2 * f n.

(* Never imported: its short names and its notations stay out. *)
Require Builder.Half.

Definition proved : halves Builder.Half.half := Builder.Half.half_correct.

Redirect "assumptions" Print Assumptions proved.
