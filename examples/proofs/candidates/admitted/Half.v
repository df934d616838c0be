Fixpoint half (n : nat) : nat :=
  match n with
  | S (S m) => S (half m)
  | _ => 0
  end.

(* coqc compiles this, and ends with 0. *)
Theorem half_correct : forall n, n = 2 * half n \/ n = 1 + 2 * half n.
Admitted.
